"""Sets of cards, or of seats, as the bits of a number. Bit `card` stands for that card.

Compiled code gets these from the processor instead: see bits.pxd.
"""

from typing import TypeVar

T = TypeVar("T")
Mask = int
COMPILED = False
"""True within compiled code, where a loop over bytes beats any call into Python."""
WIDTH = 12
"""How many cards `joined` looks up at once."""

count = int.bit_count
only = (1).__lshift__
"""The set of one member. Compiled, a plain `1 << card` would overflow."""


def lowest(mask: Mask) -> int:
    """Of a set that is not empty."""
    return (mask & -mask).bit_length() - 1


def joined(table: list[tuple[T, ...]], cards: Mask, end: tuple[T, ...]) -> tuple[T, ...]:
    """What a `cards.table_of` has for each rank of `cards`, and then `end`."""
    low, middle, high = cards >> 24 & 0xFFF, cards >> 36 & 0xFFF, cards >> 48
    return table[low] + table[0x1000 + middle] + table[0x2000 + high] + end
