"""A sequential test of whether one bot is stronger than another, in logistic Elo.

It is the generalised SPRT: the log-likelihood ratio between the likeliest distributions of
deal results that fit each hypothesis.
"""

import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

ERROR_RATE = 0.05
BOUND = math.log((1 - ERROR_RATE) / ERROR_RATE)
BLOCK = 25
"""The test looks at whole blocks of deals, in order, so that a seed fixes its verdict."""
EMPTY_CELL = 0.001


class Losses(NamedTuple):
    """What each of the two bots lost over the games of one deal."""

    new: float
    old: float


def log_likelihood_ratio(deals: Mapping[Losses, float], elo0: float, elo1: float) -> float:
    return _best_fit(deals, elo1) - _best_fit(deals, elo0)


def _best_fit(deals: Mapping[Losses, float], elo: float) -> float:
    """The highest log-likelihood, up to a constant, of a distribution with this Elo difference.

    The hypothesis says that old's expected share of the two bots' losses is `share`, or that
    the mean of `gap` is zero. With two seats that share is simply new's score.
    """
    share = 1 / (1 + 10 ** (-elo / 400))
    cells = [(lost.old - share * (lost.new + lost.old), count) for lost, count in deals.items()]
    # The likeliest probabilities are count / (1 + x * gap), for the x that makes the mean zero.
    low, high = -1 / max(gap for gap, _ in cells), -1 / min(gap for gap, _ in cells)
    for _ in range(45):
        x = (low + high) / 2
        if sum([count * gap / (1 + x * gap) for gap, count in cells]) > 0:
            low = x
        else:
            high = x
    return -sum([count * math.log1p(x * gap) for gap, count in cells])


class SequentialTest:
    def __init__(self, elo0: float, elo1: float, games_per_deal: int) -> None:
        """`games_per_deal` is how many games each of the two bots plays on a deal."""
        self.elo0, self.elo1 = elo0, elo1
        self.deals: Counter[Losses] = Counter()
        self.llr = 0.0
        # Results that have not come up stay possible, so identical bots and clean sweeps end too.
        shares = (0, 0.25, 0.5, 0.75, 1)
        self._possible = [Losses(games_per_deal * (1 - s), games_per_deal * s) for s in shares]

    def add(self, losses: Losses) -> None:
        self.deals[losses] += 1
        if self.deals.total() % BLOCK == 0:
            cells = dict.fromkeys(self._possible, EMPTY_CELL) | self.deals
            self.llr = log_likelihood_ratio(cells, self.elo0, self.elo1)

    @property
    def verdict(self) -> str:
        return "H1" if self.llr >= BOUND else "H0" if self.llr <= -BOUND else "undecided"
