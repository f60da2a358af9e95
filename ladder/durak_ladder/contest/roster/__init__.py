"""Turns a class list into teams, members and their tokens."""
