"""Stores matches and their games, the ratings that follow from them, and the final."""
