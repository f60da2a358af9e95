"""Elo ratings. Nothing is imported here, so that `results` and `paired` load without numpy."""
