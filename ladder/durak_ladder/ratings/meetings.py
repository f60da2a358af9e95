"""How each two bots did at one table: the cells of a crosstable."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import permutations

from durak_ladder.ratings.losses import pair_score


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
