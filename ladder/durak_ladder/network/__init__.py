"""Deadlines and caps on all that a client can hold open. docs/connections.md lists them."""
