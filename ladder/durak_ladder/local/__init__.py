"""Plays matches, tournaments and `durak check` without a server."""
