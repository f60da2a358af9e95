"""Runs a stranger's bot under bubblewrap. docs/sandbox.md is the contract."""
