"""The few functions with which the encoder and the batch reach into memory themselves.

Compiled code gets these from memory.pxd instead, where nothing checks an index into `Floats`.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from durak_rules import DECK, Position, bits
from durak_rules.bits import Mask

Floats: TypeAlias = "memoryview[float]"

_NO_CARDS = np.zeros(len(DECK), np.float32).data


def floats(array: NDArray[np.float32]) -> Floats:
    """Returns a writable view of a flat array, which the caller must keep alive."""
    return array.data.cast("B").cast("f")


def set_cards(values: Floats, at: int, cards: Mask) -> None:
    """Writes a 1 or a 0 for each card of the deck, from `values[at]` on."""
    values[at : at + len(DECK)] = _NO_CARDS
    while cards:
        values[at + bits.lowest(cards) - DECK[0]] = 1
        cards &= cards - 1


def prefetch(positions: list[Position], game: int) -> None:
    """In compiled code, starts loading the games after `game` into the processor's cache."""
