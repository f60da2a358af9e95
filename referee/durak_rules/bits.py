"""Holds sets of cards, or of seats, as the bits of a number. Bit `card` stands for that card.

Compiled code does not use this file. It gets the same functions from bits.pxd.
"""

from typing import TypeVar

T = TypeVar("T")
Mask = int
COMPILED = False
"""This is true in compiled code, where a loop over bytes is faster than a call into Python."""
WIDTH = 12
"""The number of cards that `joined` looks up at once."""

count = int.bit_count
only = (1).__lshift__
"""Returns the set with one member. In compiled code, a plain `1 << card` would overflow."""


def lowest(mask: Mask) -> int:
    """Returns the lowest member of a set that is not empty."""
    return (mask & -mask).bit_length() - 1


def joined(table: list[tuple[T, ...]], cards: Mask, end: tuple[T, ...]) -> tuple[T, ...]:
    """Looks up each rank of `cards` in a `cards.table_of`, and joins the results and `end`."""
    low, middle, high = cards >> 24 & 0xFFF, cards >> 36 & 0xFFF, cards >> 48
    return table[low] + table[0x1000 + middle] + table[0x2000 + high] + end
