"""Predicts how long a final will take, and how precise its ratings will be."""

import math
from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from durak_ladder.contest.final.ranking import APART
from durak_ladder.contest.final.stages import OPENING_SHARE, later_size, opening_size, round_size
from durak_ladder.ratings import ELO_PER_LOG, Z95
from durak_ladder.store.bots import read_bots
from durak_ladder.store.bots.versions import BotVersion

# The referee takes this long to set a match up and to end it.
MATCH_SECONDS = 0.1
# If no entry has been timed, assume the seconds that a quick Python bot takes.
USUAL_START, USUAL_GAME = 0.3, 0.002
MANY_GAMES = 10**7


class Pace(NamedTuple):
    start: float
    game: float


class Forecast(NamedTuple):
    games: int
    least_seconds: float
    most_seconds: float
    """Both times assume that the whole budget is spent."""
    margin: float
    """This is the margin of an average entry's rating after the opening, in Elo."""
    gap: float
    """Two prize places that differ by this many Elo are likely to be told apart."""


class Paces:
    """Estimates a final's speed from the ladder's timings of the entries."""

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
        lows = [
            max((rating.low for rating in version.ratings), default=0.0)
            for version in read_bots.describe(db, entered, viewer=None)
        ]
        least = sorted(lows, reverse=True)[: places + seats][-1]
        self._leaders = [pace for pace, low in zip(self.each, lows, strict=True) if low >= least]
        self._seats, self._places = seats, min(places, len(entered) - 1)

    def forecast(self, games: int, match_games: int, slots: int) -> Forecast:
        """Forecasts a final of `games`. `match_games` is the length of the ladder's matches."""
        seats, entries = self._seats, len(self.each)
        least, most = self._seconds_a_game(games, match_games, slots)
        opening = games * OPENING_SHARE * seats / entries
        # Among equals, a game adds (1 - 1/seats) / seats to the precision of each log strength.
        margin = Z95 * ELO_PER_LOG * seats / math.sqrt((seats - 1) * opening)
        # The coarser the opening, the more teams stay in the race. The 1,000 comes from simulation.
        contenders = min(entries, self._places + 1 + entries * margin / 1000)
        later = games * (1 - OPENING_SHARE) * min(1, seats / contenders)
        gap = APART * ELO_PER_LOG * math.sqrt(2 * seats / (opening + later))
        return Forecast(games, games * least, games * most, margin, gap)

    def seconds_for_a_mark(self, bot: BotVersion, games: int, size: int, slots: int) -> float:
        """Returns how long it takes if every entry plays `games` against the bot."""
        its = (bot.start_seconds or USUAL_START) / size + (bot.game_seconds or USUAL_GAME)
        tables = (pace.start / size + pace.game + (self._seats - 1) * its for pace in self.each)
        return games * sum(seconds + MATCH_SECONDS / size for seconds in tables) / slots

    def games_in(self, seconds: float, match_games: int, slots: int) -> int:
        games = MANY_GAMES
        # Repeat, because a smaller budget has shorter matches, and so more starts for each game.
        for _ in range(5):
            games = round(seconds / fmean(self._seconds_a_game(games, match_games, slots)))
        return max(games, self._seats * len(self.each))

    def _seconds_a_game(self, budget: int, match_games: int, slots: int) -> tuple[float, float]:
        """Returns the least and the most time, as later rounds may go to the leaders or to all."""
        short = opening_size(budget, len(self.each), self._seats, match_games)
        long = later_size(round_size(budget), self._seats, short, match_games)
        opening = self._game_seconds(self.each, short)
        field = self._game_seconds(self.each, long)
        leaders = self._game_seconds(self._leaders, long)
        later = min(field[0], leaders[0]), max(field[1], leaders[1])
        seconds = np.dot([OPENING_SHARE, 1 - OPENING_SHARE], [opening, later])
        least, most = (seconds / slots).tolist()
        return least, most

    def _game_seconds(self, paces: Sequence[Pace], games: int) -> tuple[float, float]:
        """Returns a game's time if its bots think side by side, and if they must take turns."""
        seconds = np.sort([pace.start / games + pace.game for pace in paces])
        is_slowest = np.diff(np.linspace(0, 1, len(seconds) + 1) ** self._seats)
        least, most = float(is_slowest @ seconds), self._seats * float(seconds.mean())
        return least + MATCH_SECONDS / games, most + MATCH_SECONDS / games
