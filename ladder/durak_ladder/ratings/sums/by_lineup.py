"""Sums up a match as the row that the store keeps, and many such rows by line-up.

With n seats, a row holds whole numbers: n ids, the number of games, each bot's forfeits, each
bot's losses in twelfths, and the n × n sums of the products of those losses within a game.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_ladder.ratings.model import Floats, Indexes, sum_by
from durak_ladder.ratings.sums.losses import WHOLE_LOSS, forfeited_by, twelfths_lost
from durak_referee.result import Game

Integers = NDArray[np.int64]
_STORED = np.dtype("<i4")


class MatchSums(NamedTuple):
    """The fields of stored rows. The first axis is the match."""

    lineups: Integers
    games: Integers
    forfeits: Integers
    losses: Integers
    products: Integers


def sum_games(ids: Sequence[int], games: Sequence[Game]) -> bytes:
    losses = np.array([twelfths_lost([game]) for game in games])
    forfeits = [len(forfeited_by(bot_index, games)) for bot_index in range(len(ids))]
    fields = [ids, [len(games)], forfeits, losses.sum(0), (losses.T @ losses).ravel()]
    return np.concatenate(fields).astype(_STORED).tobytes()


def relabelled(row: bytes, ids: Sequence[int]) -> bytes:
    lineup = np.array(ids, _STORED).tobytes()
    return lineup + row[len(lineup) :]


def unpack_rows(stored: Iterable[bytes], seats: int) -> MatchSums:
    n = seats
    rows = np.frombuffer(b"".join(stored), _STORED).reshape(-1, 1 + 3 * n + n * n).astype(np.int64)
    lineups, games, forfeits, losses, products = np.split(rows, [n, n + 1, 2 * n + 1, 3 * n + 1], 1)
    return MatchSums(lineups, games[:, 0], forfeits, losses, products.reshape(-1, n, n))


class LineupTotals(NamedTuple):
    """Sums over each line-up's matches. The last axis is the line-up, oldest first."""

    lineups: Indexes  # [seats] holds the bots' numbers, which all differ.
    matches: Floats
    games: Floats
    losses: Floats  # [seats]
    products: Floats  # [pairs of seats] sums the products of their losses within a game.
    forfeits: Floats  # [seats]
    forfeit_squares: Floats  # [seats] sums forfeits² / games over the matches.


class LineupSums:
    """Adds up the matches of one table size, so that a fit grows with the line-ups alone."""

    def __init__(self, seats: int) -> None:
        self.seats = seats
        self._lineups = np.empty((seats, 0), np.intp)
        self._sums = _columns(unpack_rows([], seats))
        self._columns_after_merge = 0

    def add(self, matches: MatchSums) -> None:
        self._lineups = np.hstack([self._lineups, np.ascontiguousarray(matches.lineups.T)])
        self._sums = np.hstack([self._sums, _columns(matches)])
        if self._lineups.shape[1] > 2 * self._columns_after_merge:
            self._merge()

    def renumber(self, old: int, new: int) -> None:
        self._lineups[self._lineups == old] = new

    def totals(self) -> LineupTotals:
        """Returns views that hold until the next change. A line-up may repeat in them."""
        starts = 2 + self.seats * np.arange(4)
        (matches, games), losses, forfeits, squares, products = np.split(self._sums, starts)
        return LineupTotals(self._lineups, matches, games, losses, products, forfeits, squares)

    def _merge(self) -> None:
        """Adds each line-up's columns into its last one."""
        which = np.unique(self._lineups, axis=1, return_inverse=True)[1].ravel()
        last = np.zeros(which.max() + 1, np.intp)
        np.maximum.at(last, which, np.arange(len(which)))
        left = np.sort(last)
        into = np.searchsorted(left, last[which])
        self._lineups, self._columns_after_merge = self._lineups.take(left, axis=1), len(left)
        self._sums = np.array([sum_by(into, row, len(left)) for row in self._sums])


def _columns(matches: MatchSums) -> Floats:
    """Returns a column for each match, with the rows that `LineupSums.totals` splits."""
    first, second = np.triu_indices(matches.lineups.shape[1], 1)
    rows: Sequence[Floats | Integers] = [
        np.ones_like(matches.games),
        matches.games,
        matches.losses.T / WHOLE_LOSS,
        matches.forfeits.T,
        matches.forfeits.T**2 / matches.games,
        matches.products[:, first, second].T / WHOLE_LOSS**2,
    ]
    return np.ascontiguousarray(np.vstack(rows), np.float64)
