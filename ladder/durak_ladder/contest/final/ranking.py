"""Ranks a final's entries, which go by their numbers, and finds the places that are still open.

Published results are verified by ranking them again, so other numbers need a new `FORMAT`.
"""

from collections.abc import Collection, Sequence

import numpy as np

from durak_ladder.ratings import Z95, intervals
from durak_ladder.ratings.fit import BASE_ELO, fit_pool
from durak_ladder.ratings.sums.by_lineup import LineupSums, unpack_rows
from durak_ladder.store.matches.finals import FinalMatch

# Two entries are apart at this many standard errors. A final looks at its results again and again,
# so a ladder's 1.96 would split too many true ties.
APART = 2.5
SETTLED = 3.0  # A final plays on past APART, so that stopping at a lucky moment decides less.


class Ranking:
    """One fit of all games, in arrays that go by entry.

    An entry is `absent` if it has forfeited, and no game at its table has ever begun. `errors` has
    the standard error of each difference, and `leads` by how many of those the row is ahead.
    """

    def __init__(self, size: int, teams: Collection[int], played: Sequence[FinalMatch]) -> None:
        """Fits one or more matches, so that the mean rating of the `teams` is 1500."""
        sums = LineupSums(len(played[0].lineup))
        sums.add(unpack_rows([match.sums for match in played], sums.seats))
        pool = fit_pool(sums.totals(), range(size), played[0].lineup[0], np.zeros(size))
        self.games, self.forfeits = pool.games.astype(int), pool.forfeits.astype(int)
        started = {entry for m in played if m.unstarted < m.games for entry in m.lineup}
        self.absent = (self.forfeits > 0) & ~np.isin(np.arange(size), list(started))

        counted = np.isin(np.arange(size), list(teams)) & ~self.absent & (self.games > 0)
        origin = counted / counted.sum() if counted.any() else np.full(size, 1 / size)
        covariance = intervals.relative(pool.ratings.covariance, origin)
        self.elo = BASE_ELO + pool.elo - origin @ pool.elo
        self.margins = Z95 * np.sqrt(np.maximum(covariance.diagonal(), 0))
        self.errors = np.sqrt(intervals.difference_variances(covariance))
        self.leads = (self.elo[:, None] - self.elo) / np.maximum(self.errors, 1e-9)
        self.leads[self.absent], self.leads[:, self.absent] = -np.inf, np.inf
        self.leads[np.ix_(self.absent, self.absent)] = 0

    def order(self, entries: Collection[int]) -> list[int]:
        """Returns the entries, best first. Elo is rounded, so that its last bit does not decide."""
        return sorted(entries, key=lambda e: (self.absent[e], -round(self.elo[e], 6), e))

    def tied_with(self, entry: int, entries: Collection[int]) -> list[int]:
        close = np.abs(self.leads[entry]) < APART
        return self.order([other for other in entries if close[other] and other != entry])

    def open_pairs(self, teams: Collection[int], places: int) -> list[tuple[int, int]]:
        """Pairs each holder of a prize place with each team below it that may yet pass it."""
        order = [team for team in self.order(teams) if not self.absent[team]]
        return [
            (holder, rival)
            for place, holder in enumerate(order[:places], 1)
            for rival in order[place:]
            if self.leads[holder, rival] < SETTLED
        ]
