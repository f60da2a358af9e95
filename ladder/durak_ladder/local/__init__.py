"""Matches and tournaments without a server."""
