"""Writes a seat's view straight into protobuf's wire format.

This is the referee's one fast path: building message objects costs several times as much as
the rest of a decision. A test holds it equal to the generated code. It never sees a `Position`.
"""

import struct
from collections.abc import Iterable
from functools import lru_cache

from durak_protocol.v1 import referee_pb2 as pb
from durak_rules import MOVES, PASS, TAKE, Event, Move, Outcome, View
from durak_rules.cards import cards_of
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


@lru_cache(maxsize=1 << 13)
def _cards(mask: int) -> bytes:
    """A packed list of cards with its length: every card's number fits one byte."""
    return bytes((mask.bit_count(), *cards_of(mask)))


@lru_cache(maxsize=1 << 13)
def _player(size: int, known: int, dealt: int, passed: int, out: int) -> bytes:
    body = b"\x08%c\x12%b\x18%c\x20%c\x28%c" % (size, _cards(known), dealt, passed, out)
    return b"\x62%c%b" % (len(body), body)


@lru_cache(maxsize=1 << 13)
def _bout(attacker: int, defender: int, taken: bool, limit: int, bout: int, idle: int) -> bytes:
    return pb.Turn(
        attacker=attacker, defender=defender, taken=taken, limit=limit, bout=bout, idle_bouts=idle
    ).SerializeToString()


@lru_cache
def _lowest_trump(lowest: LowestTrump | None) -> bytes:
    if lowest is None:
        return b""
    shown = pb.LowestTrump(seat=lowest.seat, card=pb.Card.ValueType(lowest.card))
    return pb.Turn(lowest_trump=shown).SerializeToString()


# Fields 1 to 6, 9 and 10, each after its tag, and the tag of the hand.
_scalars = struct.Struct("<BIBIBIBI9B").pack
_SEAT_BITS = [tuple(mask >> seat & 1 for seat in range(4)) for mask in range(16)]


def turn(view: View, turn_id: int, game_id: int, random_seed: int, clock_ms: int) -> bytes:
    """A serialized `Turn`."""
    # fmt: off
    (
        seat, _, legal_moves, hand, trump_card, lowest_trump, stock_size, discard, bout, idle,
        attacker, defender, limit, attacks, defences, taken, passed, out, sizes, known, dealt,
        events,
    ) = view
    phase = pb.PHASE_DEFEND if seat == defender else pb.PHASE_THROW_IN if attacks else pb.PHASE_LEAD
    return b"".join((
        _scalars(
            0x0D, turn_id, 0x15, game_id, 0x1D, random_seed, 0x25, clock_ms,
            0x28, seat, 0x30, phase, 0x48, trump_card, 0x50, stock_size, 0x3A,
        ),
        _cards(hand),
        bytes((0x6A, len(attacks), *attacks, 0x72, len(defences), *defences, 0x5A)),
        _cards(discard),
        _bout(attacker, defender, taken, limit, bout, idle),
        _lowest_trump(lowest_trump),
        *map(_player, sizes, known, dealt, _SEAT_BITS[passed], _SEAT_BITS[out]),
        *map(_move_bytes, legal_moves),
        *map(_event_bytes, events),
    ))
    # fmt: on


def game_over(view: View, game_id: int, outcome: Outcome, cause: str) -> bytes:
    """A serialized `GameOver`."""
    return pb.GameOver(
        game_id=game_id,
        seat=view.seat,
        end=pb.End.Value(f"END_{outcome.end.name}"),
        losers=outcome.losers,
        events=map(_event, view.events),
        cause=cause,
    ).SerializeToString()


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
