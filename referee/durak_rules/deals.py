"""All that a match seed decides: decks, seating and the bots' random seeds.

Each is read from a SHAKE-256 stream under a key of its own, so none tells of another.
docs/rules.md specifies the shuffle; stored games depend on it, so it never changes.
"""

import hashlib
import secrets
import struct
from collections.abc import Iterable
from typing import TypeVar

from durak_rules.cards import DECK, Card

T = TypeVar("T")


def new_seed() -> str:
    # Six cards and the trump are enough to search a short seed.
    return secrets.token_hex(32)


def seed_hash(seed: str) -> str:
    """What a ladder publishes before a match, to bind itself to the seed."""
    return hashlib.sha256(_utf8(seed)).hexdigest()


def deck_for(seed: str, deal: int) -> tuple[Card, ...]:
    return _shuffled(DECK, f"durak/deck/{deal}/{seed}")


def seating_for(seed: str, deal: int, leg: int, seats: int, mirrored: bool) -> tuple[int, ...]:
    """Which bot sits in each seat.

    The legs of a mirrored deal rotate one shuffled seating. Without mirroring, runs of
    `seats` deals do, which puts every bot equally often in every seat.
    """
    shuffle, rotation = (deal, leg) if mirrored else divmod(deal, seats)
    order = _shuffled(range(seats), f"durak/seating/{shuffle}/{seed}")
    return order[rotation:] + order[:rotation]


def turn_seeds(seed: str, deal: int, leg: int, seat: int, count: int) -> tuple[int, ...]:
    """The 32-bit random seeds of a seat's first `count` turns."""
    return struct.unpack(f"<{count}I", _stream(f"durak/turn/{deal}/{leg}/{seat}/{seed}", 4 * count))


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _stream(key: str, length: int) -> bytes:
    return hashlib.shake_256(_utf8(key)).digest(length)


def _shuffled(items: Iterable[T], key: str) -> tuple[T, ...]:
    """Fisher-Yates, skipping the bytes that would favour some places."""
    order = list(items)
    place, read = len(order), 0
    while True:
        for byte in _stream(key, read + 128)[read:]:
            if byte < 256 - 256 % place:
                other = byte % place
                place -= 1
                order[place], order[other] = order[other], order[place]
                if place == 1:
                    return tuple(order)
        read += 128
