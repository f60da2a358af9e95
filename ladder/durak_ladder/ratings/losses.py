"""Who lost what. A bot's place is its index among the match's bots, whatever its seat.

How each two bots did at one table: the cells of a crosstable.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import permutations

from durak_referee.result import Game

WHOLE_LOSS = 12
"""Losses count in twelfths, which are exact for one that is shared by two, three or four."""


def twelfths_lost(games: Sequence[Game]) -> list[int]:
    """By place, over one or more games of one line-up."""
    lost = [0] * len(games[0].seating)
    for game in games:
        losers = game.outcome.losers
        for seat in losers:
            lost[game.seating[seat]] += WHOLE_LOSS // len(losers)
    return lost


def score(twelfths: int, games: int) -> float:
    """From 0 to 1, of a bot that lost `twelfths` in all."""
    return (WHOLE_LOSS * games - twelfths) / (WHOLE_LOSS * games)


def pair_score(my_losses: float, their_losses: float) -> float:
    """The other bot's share of what the two lost at one table."""
    return their_losses / (my_losses + their_losses) if my_losses or their_losses else 0.5


def forfeiter(game: Game) -> int:
    """The place of the bot whose fault ended this game."""
    return game.seating[game.outcome.losers[0]]


def forfeited_by(place: int, games: Sequence[Game]) -> list[Game]:
    return [game for game in games if game.fault and forfeiter(game) == place]


class Meetings:
    """Bots go by name or by number."""

    def __init__(self) -> None:
        self._met: Counter[tuple[Hashable, Hashable]] = Counter()
        self._lost: defaultdict[tuple[Hashable, Hashable], float] = defaultdict(float)

    def add(
        self, table: Sequence[Hashable], games: int, losses: Iterable[tuple[int, float]]
    ) -> None:
        """`losses` holds places at the table, each with how many of the games it lost."""
        for pair in permutations(table, 2):
            self._met[pair] += games
        for place, lost in losses:
            for other in table:
                self._lost[table[place], other] += lost

    def between(self, bot: Hashable, other: Hashable) -> tuple[float, int] | None:
        """The share of the two bots' losses at one table that `other` took, and their games."""
        if not (games := self._met[bot, other]):
            return None
        return pair_score(self._lost[bot, other], self._lost[other, bot]), games
