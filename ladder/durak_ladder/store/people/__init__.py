"""Stores users, teams' members, their tokens, and the history of what they changed."""
