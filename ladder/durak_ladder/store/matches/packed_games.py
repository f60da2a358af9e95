"""Packs a match's games into few bytes. Decks and seating follow from the seed, so are left out.

Stored data depends on this layout. A new layout needs a new first byte, and this one must stay.
"""

import struct
import zlib
from collections.abc import Sequence
from functools import cache

from durak_referee.result import Cause, Fault, Game
from durak_rules import End, Outcome
from durak_rules.deals import seating_for

_LAYOUT = b"\x01"
# A game's header holds its ending, a bit for each loser, the cause's length and the move count.
_HEADER = struct.Struct("<BBBH")
_ENDS = (End.FOOL, End.DRAW, End.STALLED, End.FORFEIT)


def pack_games(games: Sequence[Game]) -> bytes:
    """Keeps only the cause of a fault, because the details are for the bot's owner."""
    parts = []
    for game in games:
        cause = game.fault.cause.value.encode() if game.fault else b""
        losers = sum(1 << seat for seat in game.outcome.losers)
        header = _HEADER.pack(_ENDS.index(game.outcome.end), losers, len(cause), len(game.moves))
        parts += [header, cause, game.moves]
    return _LAYOUT + zlib.compress(b"".join(parts), 9)


def unpack_games(packed: bytes, seed: str, seats: int, which: slice = slice(None)) -> list[Game]:
    assert packed[:1] == _LAYOUT
    data, offset, found = zlib.decompress(packed[1:]), 0, []
    while offset < len(data):
        end, losers, cause_length, move_count = _HEADER.unpack_from(data, offset)
        start = offset + _HEADER.size + cause_length
        offset = start + move_count
        found.append((end, losers, data[start - cause_length : start], data[start:offset]))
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
