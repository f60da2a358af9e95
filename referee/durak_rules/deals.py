"""Derives from a match's seed its decks, its seating and the bots' random seeds.

Each is read from a SHAKE-256 stream under its own key, so that none reveals another. Stored games
depend on the shuffle, which docs/rules.md specifies, so it must never change.
"""

import hashlib
import secrets
from collections.abc import Sequence
from typing import TypeVar

from durak_rules.cards import DECK, Card

T = TypeVar("T")


def new_seed() -> str:
    # A bot could find a short seed by brute force, from its six cards and the trump.
    return secrets.token_hex(32)


def seed_hash(seed: str) -> str:
    """Returns the hash that a ladder publishes before a match, to commit itself to the seed."""
    return hashlib.sha256(_utf8(seed)).hexdigest()


def deck_for(seed: str, deal: int) -> tuple[Card, ...]:
    return _shuffled(DECK, f"durak/deck/{deal}/{seed}")


def seating_for(seed: str, deal: int, leg: int, seats: int, mirrored: bool) -> tuple[int, ...]:
    """Returns the index of the bot that sits in each seat.

    The legs of a mirrored deal rotate one shuffled seating. Without mirroring, each run of `seats`
    deals rotates one, which puts every bot equally often in every seat.
    """
    shuffle, rotation = (deal, leg) if mirrored else divmod(deal, seats)
    order = _shuffled(range(seats), f"durak/seating/{shuffle}/{seed}")
    return order[rotation:] + order[:rotation]


def turn_seeds(seed: str, deal: int, leg: int, seat: int, count: int) -> bytes:
    """Returns the random seeds of a seat's first `count` turns, as 4 little-endian bytes each."""
    return _stream(f"durak/turn/{deal}/{leg}/{seat}/{seed}", 4 * count)


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _stream(key: str, length: int) -> bytes:
    return hashlib.shake_256(_utf8(key)).digest(length)


def _shuffled(items: Sequence[T], key: str, length: int = 128) -> tuple[T, ...]:
    """Shuffles by Fisher-Yates, and skips the bytes that would bias the result."""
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
