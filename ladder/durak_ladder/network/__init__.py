"""Deadlines and caps on all that a client can hold open. docs/hosting.md lists them."""
