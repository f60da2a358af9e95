"""Results as arrays: the one form that the model reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_ladder.ratings.bunching import Floats as Floats
from durak_ladder.ratings.results import Results

Indexes = NDArray[np.intp]

# Work on the kinds of deal takes memory for each pair of their members, so it goes in batches.
BATCH_COLUMNS = 1000


@dataclass(frozen=True)
class Sample:
    """A column per line-up, which may repeat. Seats come first: numpy sums long rows faster."""

    bots: int
    lineups: Indexes  # [seats, columns] the bots' numbers
    games: Floats  # [columns], none of them zero
    losses: Floats  # [seats, columns]

    def by_bot(self, values: Floats) -> Floats:
        """Sum values given for each seat by the bot that sits there."""
        return total(self.lineups, values, self.bots)

    def weighted(self, weights: Floats) -> "Sample":
        """Counts each column's games by its weight."""
        return Sample(self.bots, self.lineups, weights * self.games, weights * self.losses)

    def games_played(self) -> Floats:
        # A bot in two seats has still played only once.
        seated = self.lineups
        first = [(seated[:seat] != seated[seat]).all(axis=0) for seat in range(len(seated))]
        return self.by_bot(np.array(first) * self.games)


class Members(NamedTuple):
    """The bots that play some kinds of deal: an entry for each bot of each kind, kind by kind."""

    kinds: Indexes
    bots: Indexes
    columns: slice  # those of the sample that these kinds fill
    entries: Indexes  # the entry in each seat of those columns

    def sum_of(self, values: Floats) -> Floats:
        """Sum values given for each seat of the sample by entry."""
        return total(self.entries, values[:, self.columns], len(self.bots))

    def pairs(self) -> tuple[Indexes, Indexes]:
        """Every two entries of one kind, in both orders, and each with itself."""
        starts = np.searchsorted(self.kinds, self.kinds)
        sizes = np.searchsorted(self.kinds, self.kinds, side="right") - starts
        first = np.repeat(np.arange(len(sizes)), sizes)
        return first, np.arange(len(first)) - (sizes.cumsum() - sizes - starts)[first]


@dataclass(frozen=True)
class Deals:
    """How a sample's games hang together."""

    sample: Sample
    kinds: Indexes  # [columns] the kind of deal, in rising order
    count: Floats  # [kinds] deals of each kind

    def batches(self) -> Iterator[Members]:
        starts = np.unique(np.searchsorted(self.kinds, self.kinds[::BATCH_COLUMNS]))
        for start, stop in pairwise([*starts, len(self.kinds)]):
            cells = self.kinds[start:stop] * self.sample.bots + self.sample.lineups[:, start:stop]
            members, entries = np.unique(cells, return_inverse=True)
            kinds, bots = np.divmod(members, self.sample.bots)
            yield Members(kinds, bots, slice(start, stop), entries)

    def played(self) -> Floats:
        """How many deals each bot has played."""
        size = self.sample.bots
        counts = (total(batch.bots, self.count[batch.kinds], size) for batch in self.batches())
        return sum(counts, np.zeros(size))


def total(cells: Indexes, values: Floats, size: int) -> Floats:
    return np.bincount(cells.ravel(), values.ravel(), size).astype(np.float64, copy=False)


def from_results(results: Results) -> tuple[list[str], Deals]:
    """The names in order, and their deals. There must be some."""
    names = sorted(results.numbers)
    places = np.argsort([results.numbers[name] for name in names])
    lineups = places[np.array(results.lineups).reshape(-1, results.seats).T.copy()]
    losses = np.asarray(results.losses).reshape(-1, results.seats).T.copy()
    count = np.array(results.deals)
    kinds = np.repeat(np.arange(len(count)), np.diff(results.first_columns, append=len(losses[0])))
    games = losses.sum(axis=0).round() * count[kinds]
    losses *= count[kinds]
    return names, Deals(Sample(len(names), lineups, games, losses), kinds, count)
