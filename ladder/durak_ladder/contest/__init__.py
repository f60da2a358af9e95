"""Runs a contest on a ladder: the roster, the audit, the final and its results."""
