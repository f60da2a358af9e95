"""A match's games in few bytes. Decks and seating follow from the seed, so are not kept.

Stored data depends on this layout: a new one needs a new first byte, and this one stays.
"""

import struct
import zlib
from collections.abc import Sequence

from durak_referee.result import Cause, Fault, Game
from durak_rules import End, Outcome
from durak_rules.deals import seating_for

_LAYOUT = b"\x01"
_HEADER = struct.Struct("<BBBH")  # ending, losers' bits, length of the cause, number of moves
_ENDS = (End.FOOL, End.DRAW, End.STALLED, End.FORFEIT)


def pack_games(games: Sequence[Game]) -> bytes:
    """Of a fault it keeps the cause alone: the details are for the bot's owner."""
    parts = []
    for game in games:
        cause = game.fault.cause.value.encode() if game.fault else b""
        losers = sum(1 << seat for seat in game.outcome.losers)
        header = _HEADER.pack(_ENDS.index(game.outcome.end), losers, len(cause), len(game.moves))
        parts += [header, cause, game.moves]
    return _LAYOUT + zlib.compress(b"".join(parts), 9)


def unpack_games(packed: bytes, seed: str, seats: int) -> list[Game]:
    assert packed[:1] == _LAYOUT
    data, at = zlib.decompress(packed[1:]), 0
    games: list[Game] = []
    while at < len(data):
        end, losers, cause_length, move_count = _HEADER.unpack_from(data, at)
        at += _HEADER.size + cause_length
        cause, deal = data[at - cause_length : at].decode(), len(games)
        outcome = Outcome(_ENDS[end], tuple(s for s in range(seats) if losers >> s & 1))
        seating = seating_for(seed, deal, 0, seats, mirrored=False)
        fault = Fault(Cause(cause), "") if cause else None
        games.append(Game(deal, 0, seating, data[at : at + move_count], outcome, fault))
        at += move_count
    return games
