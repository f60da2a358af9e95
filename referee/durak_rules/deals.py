"""All that a match seed decides: decks, seating and the bots' random seeds.

Each is read from a SHAKE-256 stream under a key of its own, so none tells of another.
docs/rules.md specifies the shuffle; stored games depend on it, so it never changes.
"""

import hashlib
import secrets
from collections.abc import Sequence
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


def turn_seeds(seed: str, deal: int, leg: int, seat: int, count: int) -> bytes:
    """The random seeds of a seat's first `count` turns: four bytes each, the lowest first."""
    return _stream(f"durak/turn/{deal}/{leg}/{seat}/{seed}", 4 * count)


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _stream(key: str, length: int) -> bytes:
    return hashlib.shake_256(_utf8(key)).digest(length)


def _shuffled(items: Sequence[T], key: str, length: int = 128) -> tuple[T, ...]:
    """Fisher-Yates, skipping the bytes that would favour some places."""
    order = list(items)
    left = len(order)
    for byte in _stream(key, length):
        if left < 2:
            return tuple(order)
        if byte < 256 - 256 % left:
            other = byte % left
            left -= 1
            order[left], order[other] = order[other], order[left]
    return _shuffled(items, key, 2 * length)
