"""Writes a seat's view straight into protobuf's wire format.

This is the referee's one fast path: building message objects costs several times as much as
the rest of a decision. A test holds it equal to the generated code. It never sees a `Position`.
"""

import struct
from collections.abc import Iterable
from functools import lru_cache

from durak_protocol.v1 import referee_pb2 as pb
from durak_rules import MOVES, PASS, TAKE, Event, Move, Outcome, View
from durak_rules.cards import by_three_ranks, cards_of
from durak_rules.view import LowestTrump


def _move(move: Move) -> pb.Move:
    kind = {TAKE: pb.MOVE_KIND_TAKE, PASS: pb.MOVE_KIND_PASS}.get(move, pb.MOVE_KIND_PLAY)
    return pb.Move(kind=kind, cards=[pb.Card.ValueType(card) for card in move.cards])


def _event(event: Event) -> pb.Event:
    return pb.Event(
        kind=pb.EventKind.Value(f"EVENT_KIND_{event.kind.name}"),
        seat=event.seat,
        move=_move(event.move) if event.move else None,
        count=event.count,
        card=pb.Card.ValueType(event.card or 0),
    )


# Messages that are joined as bytes merge, so generated code makes the pieces, once each.
class _EventBytes(dict[Event, bytes]):
    def __missing__(self, event: Event) -> bytes:
        self[event] = data = pb.Turn(events=[_event(event)]).SerializeToString()
        return data


_event_bytes = _EventBytes().__getitem__
_move_bytes = {m: pb.Turn(legal_moves=[_move(m)]).SerializeToString() for m in MOVES}.__getitem__


# Every card's number fits one byte, so a packed list of cards is their bytes.
_LOW, _MIDDLE, _HIGH = by_three_ranks(b"", lambda mask: bytes(cards_of(mask)))


def _cards(mask: int) -> bytes:
    return _LOW[mask >> 24 & 0xFFF] + _MIDDLE[mask >> 36 & 0xFFF] + _HIGH[mask >> 48]


@lru_cache(maxsize=1 << 10)
def _player(size: int, known: int, dealt: int, passed: int, out: int) -> bytes:
    cards = _cards(known)
    count = len(cards)
    return _PLAYER % (10 + count, size, dealt, passed, out, count, cards)


@lru_cache(maxsize=1 << 10)
def _discard(mask: int) -> bytes:
    return b"\x5a%c%b" % (mask.bit_count(), _cards(mask))


@lru_cache(maxsize=1 << 13)
def _lowest_trump(lowest: LowestTrump | None, bout: int) -> bytes:
    shown = lowest and pb.LowestTrump(seat=lowest.seat, card=pb.Card.ValueType(lowest.card))
    return pb.Turn(lowest_trump=shown, bout=bout).SerializeToString()


# Each value follows its field's tag, which is 8 × number + wire type.
_PLAYER = b"\x62%c\x08%c\x18%c\x20%c\x28%c\x12%c%b"
_SCALARS = b"\x28%c\x30%c\x48%c\x50%c\x80\x01%c\x88\x01%c\x90\x01%c\x98\x01%c\xa8\x01%c\x3a%c"
_LEAD, _DEFEND, _THROW_IN = pb.PHASE_LEAD, pb.PHASE_DEFEND, pb.PHASE_THROW_IN
_game_id = struct.Struct("<BI").pack
_ids = struct.Struct("<BIBIBIBI").pack
_SEAT_BITS = [tuple(mask >> seat & 1 for seat in range(4)) for mask in range(16)]


def turn(view: View, turn_id: int, game_id: int, random_seed: int, clock_ms: int) -> bytes:
    """A serialized `Turn`."""
    # fmt: off
    (
        seat, _, legal_moves, hand, trump_card, lowest_trump, stock_size, discard, bout, idle,
        attacker, defender, limit, attacks, defences, taken, passed, out, sizes, known, dealt,
        events,
    ) = view
    phase = _DEFEND if seat == defender else _THROW_IN if attacks else _LEAD
    return b"".join([
        _ids(0x0D, turn_id, 0x15, game_id, 0x1D, random_seed, 0x25, clock_ms),
        _SCALARS % (
            seat, phase, trump_card, stock_size, attacker, defender, taken, limit, idle, sizes[seat]
        ),
        _LOW[hand >> 24 & 0xFFF], _MIDDLE[hand >> 36 & 0xFFF], _HIGH[hand >> 48],
        bytes((0x6A, len(attacks), *attacks, 0x72, len(defences), *defences)),
        _discard(discard),
        _lowest_trump(lowest_trump, bout),
        *map(_player, sizes, known, dealt, _SEAT_BITS[passed], _SEAT_BITS[out]),
        *map(_move_bytes, legal_moves),
        *map(_event_bytes, events),
    ])
    # fmt: on


def game_over(view: View, game_id: int, outcome: Outcome, cause: str) -> bytes:
    """A serialized `GameOver`, whose events have the same field number as those of a `Turn`."""
    return b"".join(
        [
            _game_id(0x0D, game_id),
            _ending(view.seat, outcome, cause),
            *map(_event_bytes, view.events),
        ]
    )


@lru_cache(maxsize=256)
def _ending(seat: int, outcome: Outcome, cause: str) -> bytes:
    end = pb.End.Value(f"END_{outcome.end.name}")
    return pb.GameOver(seat=seat, end=end, losers=outcome.losers, cause=cause).SerializeToString()


@lru_cache(maxsize=1 << 12)
def _header(tag: int, length: int) -> bytes:
    header = [tag]
    while length > 0x7F:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes((*header, length))


def batch(turns: Iterable[bytes], games_over: Iterable[bytes]) -> bytes:
    """A serialized `PlayResponse` that holds one `Batch`."""
    body = b"".join(
        [_header(0x0A, len(data)) + data for data in turns]
        + [_header(0x12, len(data)) + data for data in games_over]
    )
    return _header(0x12, len(body)) + body
