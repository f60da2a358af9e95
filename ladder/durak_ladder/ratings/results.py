"""Game results, boiled down to the sums that a fit needs."""

from array import array
from collections.abc import Sequence

GameResult = tuple[Sequence[str], Sequence[int]]
"""The names in seat order, and the losing seats."""


class Results:
    """Results at one table size. They grow with the kinds of deal, not with the games.

    Deals are of one kind if the same line-ups played them, equally often. A file can hold as many
    kinds as games, so the sums are kept in flat arrays, with a column for each game of a kind.

    >>> results = Results()
    >>> results.add_deal([(["a", "b"], [1]), (["b", "a"], [0, 1])], count=3)
    >>> list(results.lineups), list(results.losses), list(results.deals)
    ([0, 1, 0, 1], [0.0, 3.0, 1.5, 1.5], [3.0])
    """

    def __init__(self) -> None:
        self.seats = 0  # until the first game
        self.numbers: dict[str, int] = {}
        # By column and seat. A line-up's bots are sorted: the model gives no seat an edge.
        self.lineups, self.losses = array("i"), array("d")
        # By kind.
        self.first_columns, self.deals = array("q"), array("d")
        # Products of two bots' losses in a deal, summed: they show how its games hang together.
        # A bot's row ends at its own number.
        self.products: list[array[float]] = []
        self._kinds: dict[bytes, int] = {}

    def add_deal(self, games: Sequence[GameResult], count: int = 1) -> None:
        """Add all the games of one deal, or of `count` deals that went the same way.

        Raises ValueError, and adds nothing, if a game is malformed or of another table size.
        """
        if count < 0:
            raise ValueError(f"cannot add {count} deals")
        if not games or not count:
            return
        seats = self.seats or len(games[0][0])
        for names, losers in games:
            if len(names) != seats or seats < 2 or len(losers) != 1 or not 0 <= losers[0] < seats:
                _check(names, losers, seats)  # the usual game skips the call
        self.seats = seats

        tables = [(sorted(map(self._number, names)), names, losers) for names, losers in games]
        tables.sort(key=lambda table: table[0])
        kind = self._kind(array("i", [bot for table in tables for bot in table[0]]))
        self.deals[kind] += count
        lost: dict[int, float] = {}
        for column, (lineup, names, losers) in enumerate(tables, self.first_columns[kind]):
            share = 1 / len(losers)
            for seat in losers:
                bot = self.numbers[names[seat]]
                self.losses[column * seats + lineup.index(bot)] += share * count
                lost[bot] = lost.get(bot, 0.0) + share
        for bot, loss in lost.items():
            row = self.products[bot]
            for other, others_loss in lost.items():
                if other <= bot:
                    row[other] += loss * others_loss * count

    def _number(self, name: str) -> int:
        if name not in self.numbers:
            self.numbers[name] = len(self.numbers)
            self.products.append(array("d", [0]) * len(self.numbers))
        return self.numbers[name]

    def _kind(self, lineups: "array[int]") -> int:
        kind = self._kinds.setdefault(lineups.tobytes(), len(self.deals))
        if kind == len(self.deals):
            self.deals.append(0)
            self.first_columns.append(len(self.lineups) // self.seats)
            self.lineups += lineups
            self.losses += array("d", [0]) * len(lineups)
        return kind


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
