"""Forwards to the module that now holds this name."""

from durak_ladder.ratings.model import game_weight as weight

__all__ = ["weight"]
