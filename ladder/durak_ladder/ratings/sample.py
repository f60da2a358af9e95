"""Results as arrays: the one form that the model reads."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from durak_ladder.ratings.results import Results

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]


@dataclass(frozen=True)
class Deals:
    """Kinds of deal that have equally many members and line-ups. The kind is the last axis."""

    count: Floats  # [kinds] deals of each kind
    members: Indexes  # [members, kinds] the bots that play such a deal
    products: Floats  # [members, members, kinds] summed outer products of a deal's losses
    lineups: Indexes  # [line-ups, kinds] columns of the sample
    places: Indexes  # [seats, line-ups, kinds] the member in each seat

    def by_member(self, values: Floats) -> Floats:
        """Sum values given for each seat of the sample into [members, kinds]."""
        kinds = len(self.count)
        cells = self.places * kinds + np.arange(kinds)
        taken = values.take(self.lineups, axis=1)
        return total(cells, taken, self.members.size).reshape(-1, kinds)


@dataclass(frozen=True)
class Sample:
    """A column per line-up, which may repeat. Seats come first: numpy sums long rows faster."""

    names: list[str]
    lineups: Indexes  # [seats, columns] indexes into names
    games: Floats  # [columns], none of them zero
    losses: Floats  # [seats, columns]
    deals: list[Deals]

    def by_bot(self, values: Floats) -> Floats:
        """Sum values given for each seat by the bot that sits there."""
        return total(self.lineups, values, len(self.names))

    def by_pair(self, first: Indexes, second: Indexes, values: Floats) -> Floats:
        """Sum values into a [bots, bots] matrix, at cells broadcast from `first` and `second`."""
        size = len(self.names)
        return total(first * size + second, values, size * size).reshape(size, size)

    def games_played(self) -> Floats:
        return self._count(self.lineups, self.games)

    def deals_played(self) -> Floats:
        counts = (self._count(deals.members, deals.count) for deals in self.deals)
        return sum(counts, np.zeros(len(self.names)))

    def _count(self, bots: Indexes, counts: Floats) -> Floats:
        # A bot in two seats has still played only once.
        first = [(bots[:seat] != bots[seat]).all(axis=0) for seat in range(len(bots))]
        return total(bots, np.array(first) * counts, len(self.names))


def total(cells: Indexes, values: Floats, size: int) -> Floats:
    return np.bincount(cells.ravel(), values.ravel(), size).astype(np.float64, copy=False)


def from_results(results: Results) -> Sample:
    names = sorted({name for tally in results.tallies.values() for name in tally.index})
    number = {name: index for index, name in enumerate(names)}
    lineups: list[list[int]] = []
    games, losses = [], []
    kinds = defaultdict(list)
    for key, tally in results.tallies.items():
        columns, places = [], []
        for lineup, repeats in Counter(key).items():
            columns.append(len(lineups))
            places.append([tally.index[name] for name in lineup])
            lineups.append([number[name] for name in lineup])
            games.append(repeats * tally.deals)
            losses.append(tally.losses[lineup])
        members = [number[name] for name in tally.index]
        kind = (float(tally.deals), members, tally.products, columns, places)
        kinds[len(members), len(columns)].append(kind)
    deals = [Deals(*map(_turned, zip(*alike, strict=True))) for alike in kinds.values()]
    seats = results.seats or 2
    return Sample(
        names,
        _turned(lineups, np.intp).reshape(seats, -1),
        _turned(games, np.float64),
        _turned(losses, np.float64).reshape(seats, -1),
        deals,
    )


def from_single_games(
    names: Sequence[str],
    lineups: ArrayLike,
    games: ArrayLike,
    losses: ArrayLike,
    products: ArrayLike,
) -> Sample:
    if len(set(names)) != len(names):
        raise ValueError("names must not repeat")
    counts = _turned(games, np.float64)
    if not counts.any():
        return Sample(list(names), np.empty((2, 0), np.intp), np.empty(0), np.empty((2, 0)), [])
    bots = _turned(lineups, np.intp)
    lost, outer = _turned(losses, np.float64), _turned(products, np.float64)
    seats = len(bots)
    shape = (seats, len(counts))
    if seats < 2 or bots.shape != shape or lost.shape != shape or outer.shape != (seats, *shape):
        raise ValueError(
            "expected lineups [L, seats], games [L], losses [L, seats] "
            "and products [L, seats, seats], with at least 2 seats"
        )
    if bots.min() < 0 or bots.max() >= len(names):
        raise ValueError("lineups must hold indexes into names")
    if lost.min() < 0 or not np.allclose(lost.sum(axis=0), counts, rtol=1e-4):
        raise ValueError("each row's loss shares must add up to its games")
    if not counts.all():
        played = counts > 0
        bots, counts, lost, outer = (a.compress(played, -1) for a in (bots, counts, lost, outer))
    columns = np.arange(len(counts))[None]
    places = np.broadcast_to(np.arange(seats)[:, None, None], (seats, *columns.shape))
    return Sample(list(names), bots, counts, lost, [Deals(counts, bots, outer, columns, places)])


def _turned(rows: ArrayLike, dtype: type | None = None) -> NDArray[Any]:
    """The array with its axes reversed, and laid out that way."""
    return np.ascontiguousarray(np.asarray(rows, dtype).T)
