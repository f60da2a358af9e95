"""Game results, boiled down to the sums that a fit needs."""

from collections.abc import Sequence

Game = tuple[Sequence[str], Sequence[int]]
"""The names in seat order, and the losing seats."""

Lineup = tuple[str, ...]
"""The names at a table, sorted: the model gives no seat an edge."""


class Tally:
    """Sums over the deals that were played by the same line-ups, equally often."""

    __slots__ = ("deals", "index", "losses", "products")

    def __init__(self, lineups: Sequence[Lineup]) -> None:
        names = sorted({name for lineup in lineups for name in lineup})
        self.index = {name: place for place, name in enumerate(names)}
        self.deals = 0
        # Each line-up's loss shares, by position in the line-up.
        self.losses = {lineup: [0.0] * len(lineup) for lineup in lineups}
        # Outer products of each deal's losses by name: they show how its games hang together.
        self.products = [[0.0] * len(names) for _ in names]


class Results:
    """Results at one table size. They grow with the line-ups, not with the games.

    >>> results = Results()
    >>> results.add_deal([(["a", "b"], [1]), (["b", "a"], [0, 1])], count=3)
    >>> results.tallies[("a", "b"), ("a", "b")].losses
    {('a', 'b'): [1.5, 4.5]}
    """

    def __init__(self) -> None:
        self.seats = 0  # until the first game
        # Keyed by the line-up of each of a deal's games, sorted.
        self.tallies: dict[tuple[Lineup, ...], Tally] = {}

    def add_deal(self, games: Sequence[Game], count: int = 1) -> None:
        """Add all the games of one deal, or of `count` deals that went the same way.

        Raises ValueError, and adds nothing, if a game is malformed or of another table size.
        """
        if count < 0:
            raise ValueError(f"cannot add {count} deals")
        if not games or not count:
            return
        seats = self.seats or len(games[0][0])
        lineups = []
        for names, losers in games:
            if len(names) != seats or seats < 2 or len(losers) != 1 or not 0 <= losers[0] < seats:
                _check(names, losers, seats)  # the usual game skips the call
            lineups.append(tuple(sorted(names)))
        self.seats = seats

        key = tuple(sorted(lineups))
        tally = self.tallies.get(key)
        if tally is None:
            tally = self.tallies[key] = Tally(key)
        tally.deals += count
        lost: dict[int, float] = {}
        for (names, losers), lineup in zip(games, lineups, strict=True):
            share = 1 / len(losers)
            for seat in losers:
                name = names[seat]
                tally.losses[lineup][lineup.index(name)] += share * count
                place = tally.index[name]
                lost[place] = lost.get(place, 0.0) + share
        for first, loss in lost.items():
            row = tally.products[first]
            for second, other in lost.items():
                row[second] += loss * other * count


def _check(names: Sequence[str], losers: Sequence[int], seats: int) -> None:
    if len(names) < 2:
        raise ValueError(f"a game needs at least 2 players, not {len(names)}")
    if len(names) != seats:
        raise ValueError(
            f"a game of {len(names)} seats cannot be rated with games of {seats}: "
            "each table size has its own board"
        )
    if not losers or len(set(losers)) != len(losers) or not all(0 <= s < seats for s in losers):
        raise ValueError(
            f"losers must be one or more different seats from 0 to {seats - 1}, not {list(losers)}"
        )
