"""Forwards to the module that now holds these names."""

from durak_ladder.ratings.model import Floats, Indexes
from durak_ladder.ratings.model import LineupGames as Sample
from durak_ladder.ratings.model import sum_by as total

__all__ = ["Floats", "Indexes", "Sample", "total"]
