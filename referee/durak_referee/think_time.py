"""How long a bot takes to answer."""

import math
from collections import Counter
from dataclasses import dataclass, field

_STEPS = 16  # for each doubling, which puts the median within about 2%


@dataclass
class ThinkTime:
    """A reply's wait is shared among its turns, as the referee cannot see inside a batch."""

    worst: float = 0.0
    """The longest wait for a reply, in seconds."""
    _turns: Counter[int] = field(default_factory=Counter)

    def record(self, seconds: float, turns: int) -> None:
        self.worst = max(self.worst, seconds)
        self._turns[round(_STEPS * math.log2(max(seconds / turns, 1e-7)))] += turns

    def add(self, other: "ThinkTime") -> None:
        self.worst = max(self.worst, other.worst)
        self._turns.update(other._turns)

    @property
    def median(self) -> float:
        left = self._turns.total() / 2
        for step in sorted(self._turns):
            left -= self._turns[step]
            if left <= 0:
                return min(self.worst, math.pow(2, step / _STEPS))
        return 0.0
