"""Runs a stranger's bot under bubblewrap, with the guarantees that docs/sandbox.md lists."""
