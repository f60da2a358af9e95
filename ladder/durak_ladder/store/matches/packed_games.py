"""A match's games in few bytes. Decks and seating follow from the seed, so are not kept.

Stored data depends on this layout: a new one needs a new first byte, and this one stays.
"""

import struct
import zlib
from collections.abc import Sequence
from functools import cache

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


def unpack_games(packed: bytes, seed: str, seats: int, which: slice = slice(None)) -> list[Game]:
    assert packed[:1] == _LAYOUT
    data, at, found = zlib.decompress(packed[1:]), 0, []
    while at < len(data):
        end, losers, cause_length, move_count = _HEADER.unpack_from(data, at)
        moves_at = at + _HEADER.size + cause_length
        at = moves_at + move_count
        found.append((end, losers, data[moves_at - cause_length : moves_at], data[moves_at:at]))
    games = []
    for deal in range(len(found))[which]:
        end, losers, cause, moves = found[deal]
        seating = seating_for(seed, deal, 0, seats, mirrored=False)
        fault = Fault(Cause(cause.decode()), "") if cause else None
        games.append(Game(deal, 0, seating, moves, _outcome(end, losers), fault))
    return games


@cache
def _outcome(end: int, losers: int) -> Outcome:
    seats = range(losers.bit_length())
    return Outcome(_ENDS[end], tuple(seat for seat in seats if losers >> seat & 1))
