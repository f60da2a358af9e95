"""The few places where the encoder and the batch reach into memory themselves.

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
    """The places of a flat array, which the caller must keep alive."""
    return array.data.cast("B").cast("f")


def set_cards(places: Floats, at: int, cards: Mask) -> None:
    """A 1 or a 0 for each card of the deck, from `places[at]` on."""
    places[at : at + len(DECK)] = _NO_CARDS
    while cards:
        places[at + bits.lowest(cards) - DECK[0]] = 1
        cards &= cards - 1


def prefetch(positions: list[Position], game: int) -> None:
    """Starts loading the games after `game` into the cache. The interpreter has no use for it."""
