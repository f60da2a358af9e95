"""Recorded games: their files, and what can be done with one."""
