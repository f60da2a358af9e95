"""A sequential test of whether one bot is stronger than another, in logistic Elo.

It is the generalised SPRT: the log-likelihood ratio between the likeliest distributions of results
that fit each hypothesis. One deal's games are one observation.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

from durak_ladder.ratings.sums.forfeits import ForfeitStats, added_noise

ERROR_RATE = 0.05
BOUND = math.log((1 - ERROR_RATE) / ERROR_RATE)
BLOCK = 25  # The test looks after each block of deals, in order, so a seed fixes its verdict.
EMPTY_CELL = 0.001  # A result that has not come up counts as this much of a deal.


class Losses(NamedTuple):
    """What each of the two bots lost over the games of one deal."""

    new: float
    old: float


def log_likelihood_ratio(deals: Mapping[Losses, float], elo0: float, elo1: float) -> float:
    return _best_fit(deals, elo1) - _best_fit(deals, elo0)


def _best_fit(deals: Mapping[Losses, float], elo: float) -> float:
    """Returns the highest log-likelihood, up to a constant, that this Elo difference allows.

    The hypothesis fixes the old bot's expected share of the two bots' losses, which at two seats is
    the new bot's score. A deal's gap is what the old bot lost beyond that share, so its mean is 0.
    """
    cells = _gaps(deals, _share(elo))
    # The likeliest probabilities are count / (1 + x * gap), for the x that makes the mean zero.
    low, high = -1 / max(gap for gap, _ in cells), -1 / min(gap for gap, _ in cells)
    for _ in range(45):
        x = (low + high) / 2
        if sum([count * gap / (1 + x * gap) for gap, count in cells]) > 0:
            low = x
        else:
            high = x
    return -sum([count * math.log1p(x * gap) for gap, count in cells])


def _share(elo: float) -> float:
    return 1 / (1 + math.pow(10, -elo / 400))


def _gaps(deals: Mapping[Losses, float], share: float) -> list[tuple[float, float]]:
    return [(lost.old - share * (lost.new + lost.old), count) for lost, count in deals.items()]


class Duel(NamedTuple):
    """The two bots under test, and a function that measures all bots' forfeits so far."""

    new: str
    old: str
    face_to_face: bool
    measure: Callable[[], Mapping[str, ForfeitStats]]


class SequentialTest:
    def __init__(self, elo0: float, elo1: float, games_per_deal: int) -> None:
        """`games_per_deal` is how many games each of the two bots plays on a deal."""
        self.elo0, self.elo1 = elo0, elo1
        self.deals: Counter[Losses] = Counter()
        self.llr = 0.0
        self._games_per_deal = games_per_deal
        # Results that have not come up stay possible, so identical bots and clean sweeps end too.
        shares = (0, 0.25, 0.5, 0.75, 1)
        self._possible = [Losses(games_per_deal * (1 - s), games_per_deal * s) for s in shares]

    def add(self, losses: Losses, duel: Duel | None = None) -> None:
        self.deals[losses] += 1
        if self.deals.total() % BLOCK == 0:
            cells = dict.fromkeys(self._possible, EMPTY_CELL) | self.deals
            self.llr = log_likelihood_ratio(cells, self.elo0, self.elo1)
            if duel and (table := duel.measure()):
                too_few = any(stats.too_few for stats in table.values())
                self.llr = 0.0 if too_few else self.llr * self._discount(cells, duel, table)

    def _discount(
        self, cells: Mapping[Losses, float], duel: Duel, table: Mapping[str, ForfeitStats]
    ) -> float:
        """Returns the share of the ratio that is left, once bunched forfeits count as noise."""
        deals, share = sum(cells.values()), _share((self.elo0 + self.elo1) / 2)
        new, old = (
            sum(lost[side] * count for lost, count in cells.items()) / deals for side in (0, 1)
        )
        mean = old - share * (new + old)
        scatter = sum((gap - mean) ** 2 * count for gap, count in _gaps(cells, share)) / deals
        games = self._games_per_deal
        if duel.face_to_face:
            noise = added_noise(duel.new, new / games, table)
        else:
            with_new, with_old = (
                {name: stats for name, stats in table.items() if name != absent}
                for absent in (duel.old, duel.new)
            )
            noise = share**2 * added_noise(duel.new, new / games, with_new)
            noise += (1 - share) ** 2 * added_noise(duel.old, old / games, with_old)
        return scatter / (scatter + games * noise)

    @property
    def verdict(self) -> str:
        return "H1" if self.llr >= BOUND else "H0" if self.llr <= -BOUND else "undecided"
