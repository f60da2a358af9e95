"""Reads the ranges in a BOT, such as `bot.py --a {0.0..1.0} --b {0..20} --c {x,y}`.

The search moves in a cube, with coordinates from 0 to 1. A range turns its own into a value.
"""

import math
import re
import shlex
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from durak_referee.errors import ArenaError

MOST_RANGES, MOST_CHOICES = 30, 20
BANDS = 5
"""A report cuts a range of numbers into this many bands."""

_BRACES = re.compile(r"\{([^{}]*)\}")
_NUMBER = r"\s*([-+]?(?:[0-9]{1,15}(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?)\s*"
_FORMS = "write {0..20} for whole numbers, {0.0..1.0} for decimals, or {x,y} for one-word choices"

Value = int | float | str


class Numbers(NamedTuple):
    low: float
    high: float
    digits: int
    """The digits after the point. Whole numbers have none."""

    @property
    def axes(self) -> int:
        return 1

    def value(self, point: Sequence[float]) -> Value:
        if self.digits:
            value = round(self.low + point[0] * (self.high - self.low), self.digits)
            return min(max(value, self.low), self.high) + 0.0  # Adding turns -0.0 into 0.0.
        return int(min(self.low + math.floor(point[0] * (self.high - self.low + 1)), self.high))

    def text(self, value: Value) -> str:
        """Never writes an exponent, with which a negative number would pass for a flag."""
        return re.sub(r"(?<=\d)0+$", "", f"{value:.{self.digits}f}") if self.digits else str(value)

    @property
    def bands(self) -> dict[str, Value]:
        """Maps the name of each band to its least value."""
        step = 0 if self.digits else 1
        span = self.high - self.low + step
        edges = [self.low + span * n / BANDS for n in range(BANDS + 1)]
        ends = sorted({round(e, self.digits) if self.digits else math.ceil(e) for e in edges})
        names = [{self.text(a): 0, self.text(b - step): 0} for a, b in pairwise(ends)]
        return dict(zip(map(" to ".join, names), ends, strict=False))

    def band_of(self, value: Value) -> int:
        return sum(float(least) <= float(value) for least in list(self.bands.values())[1:])


class Choices(NamedTuple):
    """Choices have no order, so each has an axis of its own, and the highest one wins."""

    words: tuple[str, ...]

    @property
    def axes(self) -> int:
        return len(self.words)

    def value(self, point: Sequence[float]) -> Value:
        return self.words[point.index(max(point))]

    def text(self, value: Value) -> str:
        return str(value)

    @property
    def bands(self) -> dict[str, Value]:
        return {word: word for word in self.words}

    def band_of(self, value: Value) -> int:
        return self.words.index(str(value))


class Template:
    """A BOT with ranges in its arguments."""

    def __init__(self, text: str) -> None:
        self.text, pieces = text, _BRACES.split(text)
        self._around = pieces[::2]
        self.ranges = list(map(_range, pieces[1::2]))
        if not self.ranges or re.search("[{}]", "".join(self._around)):
            raise ArenaError(
                f'put each range in braces, and the whole BOT in quotes, as in "bot.py --depth '
                f'{{1..6}}": {_FORMS}'
            )
        if len(self.ranges) > MOST_RANGES:
            raise ArenaError(f"the limit is {MOST_RANGES} ranges: give some of them one value")
        if not re.search(r"\S\s", self._around[0]):
            raise ArenaError(
                "the BOT starts with a range: name the program, and then its arguments"
            )
        flags = [re.search(r"(?<!\S)(-\S*?)[\s=]*$", before) for before in self._around[:-1]]
        self.names = [flag[1] if flag else f"range {n}" for n, flag in enumerate(flags, 1)]
        self.axes = sum(each.axes for each in self.ranges)
        self.middle = self.values([0.5] * self.axes)

    def values(self, point: Sequence[float]) -> list[Value]:
        rest = iter(point)
        return [each.value([next(rest) for _ in range(each.axes)]) for each in self.ranges]

    def command(self, values: Sequence[Value]) -> str:
        texts = [each.text(value) for each, value in zip(self.ranges, values, strict=True)]
        return "".join(a + b for a, b in zip(self._around, [*texts, ""], strict=True))

    def arguments(self, values: Sequence[Value]) -> list[str]:
        """Returns the words after the program. There are as many for any values."""
        return shlex.split(self.command(values))[1:]


def _range(text: str) -> Numbers | Choices:
    if ends := re.fullmatch(rf"{_NUMBER}\.\.(?!\.){_NUMBER}", text):
        low, high = map(float, ends.groups())
        if low >= high:
            raise ArenaError(f"the range {{{text}}} must rise: write its lower end first")
        is_whole = not re.search("[.eE]", "".join(ends.groups()))
        return Numbers(low, high, 0 if is_whole else max(1, 3 - math.floor(math.log10(high - low))))
    words = tuple(dict.fromkeys(word.strip() for word in text.split(",")))
    is_plain = all(re.fullmatch(r"""[^\s'"\\]+""", word) for word in words)
    if len(words) < 2 or not is_plain or re.search(r"[0-9]\s*\.\.", text):
        raise ArenaError(f"{{{text[:60]}}} is not a range: {_FORMS}")
    if len(words) > MOST_CHOICES:
        raise ArenaError(f"the limit is {MOST_CHOICES} choices in a range: name fewer")
    return Choices(words)
