"""Finds the best values of a bot's arguments, for `durak tune`."""
