"""What a final's games say of its entries, which go by their numbers."""

from collections.abc import Collection, Sequence

import numpy as np

from durak_ladder.ratings import model
from durak_ladder.ratings.fit import BASE_ELO
from durak_ladder.ratings.ledger import Ledger, version_of
from durak_ladder.ratings.paired import Z95
from durak_ladder.ratings.pool import Totals, fit_pool
from durak_ladder.store.matches.finals import FinalMatch

# In standard errors. A final looks at its results again and again, and a ladder's 1.96 would then
# split too many true ties. It plays on past APART, so that stopping at a lucky moment decides less.
APART = 2.5
SETTLED = 3.0


class Ranking:
    """One fit of all games. Arrays have a cell for each entry."""

    def __init__(self, size: int, teams: Collection[int], played: Sequence[FinalMatch]) -> None:
        """The mean of the `teams` is 1500. At least one match must have been played."""
        ledger = Ledger(len(played[0].lineup))
        ledger.add({match.number: match.sums for match in played})
        totals = ledger.totals()
        totals = Totals(np.vectorize(version_of)(totals.lineups), *totals[1:])
        pool = fit_pool(totals, range(size), played[0].lineup[0], np.zeros(size))
        self.games, self.forfeits = pool.games.astype(int), pool.forfeits.astype(int)
        started = {entry for m in played if m.unstarted < m.games for entry in m.lineup}
        self.absent = (self.forfeits > 0) & ~np.isin(np.arange(size), list(started))
        """It has forfeited, and no game at its table has ever begun."""

        counted = np.isin(np.arange(size), list(teams)) & ~self.absent & (self.games > 0)
        origin = counted / counted.sum() if counted.any() else np.full(size, 1 / size)
        covariance = model.relative(pool.ratings.covariance, origin)
        self.elo = BASE_ELO + pool.elo - origin @ pool.elo
        self.margins = Z95 * np.sqrt(np.maximum(covariance.diagonal(), 0))
        self.errors = np.sqrt(model.difference_variances(covariance))
        """The standard error of each difference, in Elo."""
        self.leads = (self.elo[:, None] - self.elo) / np.maximum(self.errors, 1e-9)
        """By how many of those the row is ahead of the column."""
        self.leads[self.absent], self.leads[:, self.absent] = -np.inf, np.inf
        self.leads[np.ix_(self.absent, self.absent)] = 0

    def order(self, entries: Collection[int]) -> list[int]:
        """Best first. Rounded, so that the last bit does not decide."""
        return sorted(entries, key=lambda e: (self.absent[e], -round(self.elo[e], 6), e))

    def tied_with(self, entry: int, entries: Collection[int]) -> list[int]:
        close = np.abs(self.leads[entry]) < APART
        return self.order([other for other in entries if close[other] and other != entry])

    def open_pairs(self, teams: Collection[int], places: int) -> list[tuple[int, int]]:
        """Each holder of a prize place, with each team below it that may yet pass it."""
        order = [team for team in self.order(teams) if not self.absent[team]]
        return [
            (holder, rival)
            for place, holder in enumerate(order[:places], 1)
            for rival in order[place:]
            if self.leads[holder, rival] < SETTLED
        ]
