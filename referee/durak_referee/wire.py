"""Writes a seat's view straight into protobuf's wire format, and reads the answers out of it.

This is the referee's one fast path: message objects cost several times as much as the rest of a
decision. A test holds it equal to the generated code. It never sees a `Position`.

Messages that are joined as bytes merge, so generated code makes each piece that can be kept. In
the others, a value follows its field's tag, 8 × number + wire type. Every card's number fits one
byte, so a packed list of cards is their bytes.
"""

import re
import struct
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from durak_protocol.v1 import referee_pb2 as pb
from durak_rules import DECK, MOVES, PASS, TAKE, Card, Event, Move, Outcome, View
from durak_rules.cards import HAND_SIZE, by_three_ranks, cards_of
from durak_rules.events import EVENTS
from durak_rules.view import LowestTrump, ViewFields

NO_INDEX = 1 << 32
"""Stands for the index of an answer that has none."""


def _turn(**fields: Any) -> bytes:
    return pb.Turn(**fields).SerializeToString()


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


@cache
def _trumps(trump_card: Card, lowest: LowestTrump | None) -> bytes:
    return _turn(trump_card=trump_card, lowest_trump=lowest and lowest._asdict())


def _table(taken: bool, attacks: int, defences: int) -> bytes:
    """A template, with room for the cards."""
    phase = pb.PHASE_THROW_IN if taken or defences == attacks else pb.PHASE_DEFEND
    cards = b"\x6a%c%b\x72%c%b" % (attacks, b"%c" * attacks, defences, b"%c" * defences)
    return _turn(phase=phase if attacks else pb.PHASE_LEAD, taken=taken) + cards


def _player(size: int, known: int, dealt: int, flags: bytes = b"") -> bytes:
    """All but the known cards themselves, which come last."""
    return b"\x62%c\x08%c\x18%c%b\x12%c" % (6 + len(flags) + known, size, dealt, flags, known)


def _header(tag: int, length: int) -> bytes:
    header = [tag]
    while length > 0x7F:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes((*header, length))


@cache
def _ending(seat: int, outcome: Outcome) -> bytes:
    end = pb.End.Value(f"END_{outcome.end.name}")
    return pb.GameOver(seat=seat, end=end, losers=outcome.losers).SerializeToString()


_LOW, _MIDDLE, _HIGH = by_three_ranks(b"", lambda mask: bytes(cards_of(mask)))
_COUNTS = range(HAND_SIZE + 1)
_TABLES = [[[_table(taken, a, d) for d in _COUNTS] for a in _COUNTS] for taken in (False, True)]
_SIZES = range(len(DECK) + 1)
_PLAYERS = [[[_player(n, k, d) for k in range(n + 1)] for d in _COUNTS] for n in _SIZES]
_MOVES = [_turn(legal_moves=[_move(move)]) for move in MOVES]
_EVENTS = {event: _turn(events=[_event(event)]) for event in EVENTS}
# stock_size, attacker, defender, limit, idle_bouts and the length of discard
_BOUT = b"\x50%c\x80\x01%c\x88\x01%c\x98\x01%c\xa8\x01%c\x5a%c"
_FIXED32 = struct.Struct("<BI")
# id, random_seed, seat and the length of hand
_head = struct.Struct("<BIB4sBBBB").pack
_bout_number = lru_cache(256)(lambda bout: _turn(bout=bout))
_TURN_HEADERS = [_header(0x0A, length + _FIXED32.size) for length in range(1000)]


class TurnWriter:
    """Writes one game's turns, and keeps the public fields that last a whole bout."""

    __slots__ = ("_bout", "_bout_fields", "_game_fields", "_game_id")

    def __init__(self, game_id: int) -> None:
        self._game_id, self._bout = game_id, 0
        self._game_fields = self._bout_fields = b""

    def turn(self, view: ViewFields, turn_id: int, random_seed: bytes) -> bytes:
        """An entry of `Batch.turns` that lacks its last field, the clock."""
        # fmt: off
        (
            seat, _, legal_moves, hand, trump_card, lowest_trump, stock_size, discard, bout, idle,
            attacker, defender, limit, attacks, defences, taken, passed, out, shown, events,
        ) = view
        if bout != self._bout:
            if not self._bout:
                game_id = _FIXED32.pack(0x15, self._game_id)
                self._game_fields = game_id + _trumps(trump_card, lowest_trump)
            self._bout = bout
            self._bout_fields = b"".join((
                _BOUT % (stock_size, attacker, defender, limit, idle, discard.bit_count()),
                _LOW[discard >> 24 & 0xFFF], _MIDDLE[discard >> 36 & 0xFFF], _HIGH[discard >> 48],
                _bout_number(bout), self._game_fields,
            ))
        parts = [
            _head(0x0D, turn_id, 0x1D, random_seed, 0x28, seat, 0x3A, hand.bit_count()),
            _LOW[hand >> 24 & 0xFFF], _MIDDLE[hand >> 36 & 0xFFF], _HIGH[hand >> 48],
            self._bout_fields,
            _TABLES[taken][len(attacks)][len(defences)] % (attacks + defences),
        ]
        for size, known, dealt in shown:
            if (passed | out) & 1:
                flags = b"\x20%c\x28%c" % (passed & 1, out & 1)
                parts.append(_player(size, known.bit_count(), dealt, flags))
            else:
                parts.append(_PLAYERS[size][dealt][known.bit_count()])
            if known:
                parts += _LOW[known >> 24 & 0xFFF], _MIDDLE[known >> 36 & 0xFFF], _HIGH[known >> 48]
            passed >>= 1
            out >>= 1
        # fmt: on
        for move in legal_moves:
            parts.append(_MOVES[move.index])
        for event in events:
            parts.append(_EVENTS[event])
        data = b"".join(parts)
        try:
            return _TURN_HEADERS[len(data)] + data
        except IndexError:
            return _header(0x0A, len(data) + _FIXED32.size) + data


def game_over(view: View, game_id: int, outcome: Outcome, cause: str) -> bytes:
    """An entry of `Batch.games_over`. Its events have the same field number as a turn's."""
    data = _FIXED32.pack(0x0D, game_id) + _ending(view.seat, outcome)
    data += b"".join(map(_EVENTS.__getitem__, view.events))
    if cause:
        data += pb.GameOver(cause=cause).SerializeToString()
    return _header(0x12, len(data)) + data


def batch(turns: Iterable[bytes], clock_ms: int, games_over: Iterable[bytes]) -> bytes:
    """A serialized `PlayResponse` that holds one `Batch`."""
    body = _FIXED32.pack(0x25, clock_ms).join([*turns, b"".join(games_over)])
    return _header(0x12, len(body)) + body


_only_small_indexes = re.compile(rb"(?:\x0a\x07\x0d....\x10[\x00-\x7f])*+", re.DOTALL).fullmatch
_small_indexes = struct.Struct("<3xIxB").iter_unpack


def answers(reply: pb.Reply) -> Iterable[tuple[int, int]]:
    """Each answer's turn id and move index."""
    data = reply.SerializeToString()
    if _only_small_indexes(data):
        return _small_indexes(data)
    return (
        (answer.turn_id, answer.move_index if answer.HasField("move_index") else NO_INDEX)
        for answer in reply.answers
    )
