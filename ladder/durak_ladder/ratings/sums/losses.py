"""Counts who lost what. A bot's index is its position in the match, whatever its seat."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import permutations

from durak_referee.result import Game

WHOLE_LOSS = 12  # Losses count in twelfths, which stay exact when two, three or four share one.


def twelfths_lost(games: Sequence[Game]) -> list[int]:
    """Returns each bot's losses by index, over one or more games of one line-up."""
    lost = [0] * len(games[0].seating)
    for game in games:
        losers = game.outcome.losers
        for seat in losers:
            lost[game.seating[seat]] += WHOLE_LOSS // len(losers)
    return lost


def score(twelfths: int, games: int) -> float:
    """Returns the share of its games that a bot did not lose."""
    return (WHOLE_LOSS * games - twelfths) / (WHOLE_LOSS * games)


def pair_score(my_losses: float, their_losses: float) -> float | None:
    """Returns the other bot's share of what the two lost at one table, if they lost anything."""
    return their_losses / (my_losses + their_losses) if my_losses or their_losses else None


def forfeiter(game: Game) -> int:
    """Returns the index of the bot whose fault ended this game."""
    return game.seating[game.outcome.losers[0]]


def forfeited_by(bot_index: int, games: Sequence[Game]) -> list[Game]:
    return [game for game in games if game.fault and forfeiter(game) == bot_index]


class Meetings:
    """Sums up how every two bots did at one table, for a crosstable. Bots go by name or number."""

    def __init__(self) -> None:
        self._met: Counter[tuple[Hashable, Hashable]] = Counter()
        self._lost: defaultdict[tuple[Hashable, Hashable], float] = defaultdict(float)

    def add(
        self, table: Sequence[Hashable], games: int, losses: Iterable[tuple[int, float]]
    ) -> None:
        """`losses` pairs an index into `table` with how many of the games that bot lost."""
        for pair in permutations(table, 2):
            self._met[pair] += games
        for index, lost in losses:
            for other in table:
                self._lost[table[index], other] += lost

    def between(self, bot: Hashable, other: Hashable) -> tuple[float | None, int] | None:
        """Returns the `pair_score` of `bot` and the number of their games, if the two have met."""
        if not (games := self._met[bot, other]):
            return None
        return pair_score(self._lost[bot, other], self._lost[other, bot]), games
