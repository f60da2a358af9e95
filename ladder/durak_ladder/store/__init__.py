"""Stores a hosted ladder: its database, and its bots' files in the data folder.

Most functions take a connection from `Store.read` or `Store.write`, so that the caller decides what
one transaction holds.
"""
