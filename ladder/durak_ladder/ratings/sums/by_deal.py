"""Sums up games by deal, for the fit of a tournament or a record file."""

from array import array
from collections.abc import Sequence

from durak_ladder.ratings.sums.forfeits import ForfeitsByPart

GameResult = tuple[Sequence[str], Sequence[int]]  # It holds the players and the losing seats.


class DealSums:
    """The games of one table size, in memory that grows only with the kinds of deal.

    Deals are of one kind if the same line-ups played them, with the same losses. A file can hold as
    many kinds as games, so they are kept in flat arrays, with a column for each line-up of a kind.

    >>> results = DealSums()
    >>> results.add_deal([(["a", "b"], [1]), (["b", "a"], [0, 1])], count=3)
    >>> list(results.lineups), list(results.losses), list(results.deals)
    ([0, 1], [0.5, 1.5], [3.0])
    """

    def __init__(self) -> None:
        self.seats = 0  # The first game sets it.
        self.numbers: dict[str, int] = {}
        # These go by column and seat. The bots are sorted, as the model gives no seat an edge.
        self.lineups, self.losses = array("i"), array("d")
        self.first_columns, self.deals = array("q"), array("d")  # These go by kind.
        self.forfeits = ForfeitsByPart()  # A caller that knows the games' parts fills it.
        self._kinds: dict[bytes, int] = {}

    def add_deal(self, games: Sequence[GameResult], count: int = 1) -> None:
        """Adds all the games of one deal, or of `count` deals that went the same way.

        It raises ValueError, and adds nothing, if a game is malformed or of another table size.
        """
        if count < 0:
            raise ValueError(f"cannot add {count} deals")
        if not games or not count:
            return
        seats = self.seats or len(games[0][0])
        for names, losers in games:
            if len(names) != seats or seats < 2 or len(losers) != 1 or not 0 <= losers[0] < seats:
                _check(names, losers, seats)  # The usual game skips this call, for speed.
        self.seats = seats

        tables: dict[tuple[int, ...], list[float]] = {}
        for names, losers in games:
            bots = [self.numbers.setdefault(name, len(self.numbers)) for name in names]
            lineup = tuple(sorted(bots))
            lost = tables.setdefault(lineup, [0.0] * seats)
            for seat in losers:
                lost[lineup.index(bots[seat])] += 1 / len(losers)
        order = sorted(tables)
        lineups = array("i", [bot for lineup in order for bot in lineup])
        losses = array("d", [loss for lineup in order for loss in tables[lineup]])
        kind = self._kinds.setdefault(lineups.tobytes() + losses.tobytes(), len(self.deals))
        if kind == len(self.deals):
            self.deals.append(0)
            self.first_columns.append(len(self.lineups) // seats)
            self.lineups += lineups
            self.losses += losses
        self.deals[kind] += count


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
