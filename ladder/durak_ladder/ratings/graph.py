"""Forwards to the module that now holds this name."""

from durak_ladder.ratings.fit import connected_groups as groups

__all__ = ["groups"]
