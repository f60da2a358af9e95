"""The finished matches of one table size, summed for each line-up of players.

A version is one player, or two once it has come back: its games from before are another player's.
So they tell nothing of the version, whose owner may have chosen it for its luck in them, and they
still tell of its rivals.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from durak_ladder.ratings import sums
from durak_ladder.ratings.losses import WHOLE_LOSS
from durak_ladder.ratings.pool import Totals
from durak_ladder.ratings.sample import Floats, total


def fresh(version_id: int) -> int:
    """The player that a version is now."""
    return 2 * version_id


def earlier(version_id: int) -> int:
    """The player that a version was until it last came back."""
    return 2 * version_id + 1


def version_of(player: int) -> int:
    return player // 2


class Ledger:
    def __init__(self, seats: int) -> None:
        self.seats = seats
        self._lineups = np.empty((seats, 0), np.intp)
        self._sums = _summed(sums.split(sums.rows_of([], seats), seats))
        self._merged = 0  # how many columns the last merge left
        self._fresh_after: Mapping[int, int] = {}

    def start_afresh(self, fresh_after: Mapping[int, int]) -> None:
        """Takes note of the versions that have come back, before any later match is added."""
        for version_id, _ in fresh_after.items() - self._fresh_after.items():
            self._lineups[self._lineups == fresh(version_id)] = earlier(version_id)
        self._fresh_after = dict(fresh_after)

    def add(self, stored: Mapping[int, bytes]) -> None:
        """`stored` holds the sums of one or more matches, by id."""
        new = sums.split(sums.rows_of(list(stored.values()), self.seats), self.seats)
        players = [
            earlier(v) if match_id <= self._fresh_after.get(v, 0) else fresh(v)
            for seated in new.lineups.T.tolist()
            for match_id, v in zip(stored, seated, strict=True)
        ]
        self._lineups = np.hstack([self._lineups, np.reshape(players, (self.seats, -1))])
        self._sums = np.hstack([self._sums, _summed(new)])
        if self._lineups.shape[1] > 2 * self._merged:
            self._merge()

    def totals(self) -> Totals:
        """A line-up may repeat. They hold until the ledger changes."""
        n = self.seats
        counts, losses, forfeits, squares, products = np.split(self._sums, 2 + n * np.arange(4))
        return Totals(self._lineups, counts[0], counts[1], losses, products, forfeits, squares)

    def _merge(self) -> None:
        """Adds each line-up's columns into its last, so that a fit grows with line-ups alone."""
        which = np.unique(self._lineups, axis=1, return_inverse=True)[1].ravel()
        last = np.zeros(which.max() + 1, np.intp)
        np.maximum.at(last, which, np.arange(len(which)))
        left = np.sort(last)
        into = np.searchsorted(left, last[which])
        self._lineups, self._merged = self._lineups.take(left, axis=1), len(left)
        self._sums = np.array([total(into, row, len(left)) for row in self._sums])


def _summed(matches: sums.Sums) -> Floats:
    """A column for each match, of all that adds up."""
    first, second = np.triu_indices(matches.lineups.shape[1], 1)
    parts: Sequence[Floats | sums.Rows] = [
        np.ones_like(matches.games),
        matches.games,
        matches.losses.T / WHOLE_LOSS,
        matches.forfeits.T,
        matches.forfeits.T**2 / matches.games,
        matches.products[:, first, second].T / WHOLE_LOSS**2,
    ]
    return np.ascontiguousarray(np.vstack(parts), np.float64)
