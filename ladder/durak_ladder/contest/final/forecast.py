"""What a final will cost, and how finely it will measure, before it is played."""

import math
from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from durak_ladder.contest.final.ranking import APART
from durak_ladder.contest.final.stages import OPENING_SHARE, later_size, opening_size, round_size
from durak_ladder.ratings.paired import ELO_PER_LOG, Z95
from durak_ladder.store.bots import read_bots
from durak_ladder.store.bots.versions import BotVersion

# For the referee to set a match up and to end it.
MATCH_SECONDS = 0.1
# Those of a quick Python bot, for a field of which nothing is known.
USUAL_START, USUAL_GAME = 0.3, 0.002
MANY_GAMES = 10**7


class Pace(NamedTuple):
    start: float
    game: float


class Forecast(NamedTuple):
    games: int
    least_seconds: float
    most_seconds: float
    """Both if the whole budget is spent."""
    margin: float
    """Of the rating of an average entry after the opening, in Elo."""
    gap: float
    """The least difference between two prize places that it is likely to tell."""


class Paces:
    """From the ladder's own timings of the entries."""

    def __init__(self, db: sa.Connection, entered: Sequence[BotVersion], seats: int, places: int):
        starts = [v.start_seconds for v in entered if v.start_seconds is not None]
        games = [v.game_seconds for v in entered if v.game_seconds is not None]
        usual = Pace(median(starts or [USUAL_START]), median(games or [USUAL_GAME]))
        self.unmeasured = len(entered) - len(games)
        self.each = [
            Pace(
                v.start_seconds or usual.start,
                usual.game if v.game_seconds is None else v.game_seconds,
            )
            for v in entered
        ]
        # Strong bots tend to be slow, and they are the ones that play on.
        elo = [
            max((rating.low for rating in version.ratings), default=0.0)
            for version in read_bots.describe(db, entered, viewer=None)
        ]
        least = sorted(elo, reverse=True)[: places + seats][-1]
        self._leaders = [pace for pace, its in zip(self.each, elo, strict=True) if its >= least]
        self._seats, self._places = seats, min(places, len(entered) - 1)

    def forecast(self, games: int, match_games: int, slots: int) -> Forecast:
        """`match_games` is the ladder's."""
        seats, entries = self._seats, len(self.each)
        least, most = self._seconds_a_game(games, match_games, slots)
        opening = games * OPENING_SHARE * seats / entries
        # A game among equals tells (1 - 1/seats) / seats of each, in natural-log units.
        margin = Z95 * ELO_PER_LOG * seats / math.sqrt((seats - 1) * opening)
        # The coarser the opening, the more stay in reach. The 1,000 Elo are from simulation.
        contenders = min(entries, self._places + 1 + entries * margin / 1000)
        later = games * (1 - OPENING_SHARE) * min(1, seats / contenders)
        gap = APART * ELO_PER_LOG * math.sqrt(2 * seats / (opening + later))
        return Forecast(games, games * least, games * most, margin, gap)

    def games_in(self, seconds: float, match_games: int, slots: int) -> int:
        games = MANY_GAMES
        for _ in range(5):  # a smaller budget has shorter matches, in which starts weigh more
            games = round(seconds / fmean(self._seconds_a_game(games, match_games, slots)))
        return max(games, self._seats * len(self.each))

    def _seconds_a_game(self, budget: int, match_games: int, slots: int) -> tuple[float, float]:
        """The least and the most. The later rounds may go to the leaders, or to anybody."""
        short = opening_size(budget, len(self.each), self._seats, match_games)
        long = later_size(round_size(budget), self._seats, short, match_games)
        field, leaders = self._game(self.each, long), self._game(self._leaders, long)
        later = min(field[0], leaders[0]), max(field[1], leaders[1])
        seconds = np.dot([OPENING_SHARE, 1 - OPENING_SHARE], [self._game(self.each, short), later])
        least, most = (seconds / slots).tolist()
        return least, most

    def _game(self, paces: Sequence[Pace], games: int) -> tuple[float, float]:
        """A table's bots think side by side where cores are free, and else in turn."""
        seconds = np.sort([pace.start / games + pace.game for pace in paces])
        is_slowest = np.diff(np.linspace(0, 1, len(seconds) + 1) ** self._seats)
        least, most = float(is_slowest @ seconds), self._seats * float(seconds.mean())
        return least + MATCH_SECONDS / games, most + MATCH_SECONDS / games
