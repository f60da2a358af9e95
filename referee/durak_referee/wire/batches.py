"""Writes a player's news as a `Batch`, without protobuf's objects, which would be most of the cost.

The field numbers are those of referee.proto. As in generated code, zeros and empty lists are left
out. A new field of a turn must also go into `durak_client.wire` and `lines`.
"""

from collections.abc import Iterable
from typing import Any

from durak_protocol.v1 import referee_pb2 as pb
from durak_referee.play.messages import GameOver, Turn
from durak_rules import bits
from durak_rules.bits import Mask
from durak_rules.cards import cards_of
from durak_rules.events import EVENTS, End, Event
from durak_rules.moves import MOVES, PASS, TAKE, Move
from durak_rules.view import Phase, View

# A field's tag is 8 × its number + one of these.
VARINT, DELIMITED, FIXED32 = 0, 2, 5
# These many bytes hold the length of a message of under 128 bytes, 16 KiB and 256 MiB.
SHORT, MEDIUM, LONG = 1, 2, 4
# In compiled code `_out` is a bare pointer. It stays within the buffer because each list and
# message first reserves its own bytes and this many more, which is ten times all the numbers of a
# turn.
SPARE = 1024


class BatchWriter:
    def __init__(self) -> None:
        self._buffer = bytearray(SPARE)
        self._out, self._size, self._capacity = self._buffer, 0, SPARE

    def write(
        self, turns: Iterable[Turn], games_over: list[GameOver], clock_ms: int, budget_ms: int
    ) -> bytes:
        """Returns a serialized `PlayResponse`."""
        self._size = 0
        start = self._begin(2, LONG)
        for turn in turns:
            self._turn(turn, clock_ms, budget_ms)
        for over in games_over:
            self._game_over(over)
        self._end(start, LONG)
        return bytes(self._out[: self._size])

    def _turn(self, turn: Turn, clock_ms: int, budget_ms: int) -> None:
        view, start = turn.view, self._begin(1, MEDIUM)
        self._fixed(1, turn.id)
        self._fixed(2, turn.game_id)
        self._fixed(3, turn.random_seed)
        self._fixed(4, clock_ms)
        self._number(5, view.seat)
        self._number(6, _PHASES[view.phase_index()])
        self._card_set(7, view.hand_mask)
        for move in view.legal_moves:
            self._serialized(_LEGAL_MOVES[move.index])
        self._number(9, view.trump_card)
        self._number(10, view.stock_size)
        self._card_set(11, view.discard_mask)
        for shown in view.shown:
            player = self._begin(12, SHORT)
            self._number(1, shown.size)
            self._card_set(2, shown.known)
            self._number(3, shown.dealt)
            self._number(4, shown.has_passed)
            self._number(5, shown.is_out)
            self._end(player, SHORT)
        self._packed(13, view.attacks)
        self._packed(14, view.defences)
        self._events(view)
        self._number(16, view.attacker)
        self._number(17, view.defender)
        self._number(18, view.taken)
        self._number(19, view.limit)
        self._number(20, view.bout)
        self._number(21, view.idle_bouts)
        if view.lowest_card:
            lowest = self._begin(22, SHORT)
            self._number(1, view.lowest_seat)
            self._number(2, view.lowest_card)
            self._end(lowest, SHORT)
        self._number(23, budget_ms)
        self._end(start, MEDIUM)

    def _game_over(self, over: GameOver) -> None:
        start = self._begin(2, LONG)
        self._fixed(1, over.game_id)
        self._number(2, over.view.seat)
        self._number(3, _ENDS[over.outcome.end])
        self._packed(4, over.outcome.losers)
        if over.cause:
            self._serialized(pb.GameOver(cause=over.cause).SerializeToString())
        self._events(over.view)
        self._end(start, LONG)

    def _events(self, view: View) -> None:
        for event in view.events:
            if _EVENTS[event.index] is None:
                _EVENTS[event.index] = pb.Turn(events=[_event(event)]).SerializeToString()
            self._serialized(_EVENTS[event.index])

    def _number(self, field: int, value: int) -> None:
        if value:
            out, at, tag = self._out, self._size, 8 * field + VARINT
            if tag >= 0x80:
                out[at] = tag & 0x7F | 0x80
                at, tag = at + 1, tag >> 7
            out[at] = tag
            while value >= 0x80:
                out[at + 1] = value & 0x7F | 0x80
                at, value = at + 1, value >> 7
            out[at + 1] = value
            self._size = at + 2

    def _fixed(self, field: int, value: int) -> None:
        out, at = self._out, self._size
        out[at] = 8 * field + FIXED32
        out[at + 1] = value & 0xFF
        out[at + 2] = value >> 8 & 0xFF
        out[at + 3] = value >> 16 & 0xFF
        out[at + 4] = value >> 24
        self._size = at + 5

    def _packed(self, field: int, values: tuple[int, ...]) -> None:
        """Writes a list of cards or seats, whose numbers each fit one byte."""
        if values:
            at = self._list(field, len(values))
            for value in values:
                self._out[at] = value
                at += 1

    def _card_set(self, field: int, cards: Mask) -> None:
        if cards:
            at = self._list(field, bits.count(cards))
            if bits.COMPILED:
                out = self._out
                while cards:
                    out[at] = bits.lowest(cards)
                    at, cards = at + 1, cards & cards - 1
            else:
                self._buffer[at : self._size] = cards_of(cards)

    def _list(self, field: int, count: int) -> int:
        """Writes a list's header, and returns the offset at which its items go."""
        at = self._reserve(2 + count)
        self._out[at], self._out[at + 1] = 8 * field + DELIMITED, count
        return at + 2

    def _serialized(self, fields: bytes) -> None:
        """Appends fields that are serialized already."""
        count = len(fields)
        at = self._reserve(count)
        if bits.COMPILED:
            out, source = self._out, fields
            for offset in range(count):
                out[at + offset] = source[offset]
        else:
            self._buffer[at : self._size] = fields

    def _begin(self, field: int, width: int) -> int:
        """Opens a nested message, and leaves `width` bytes for its length."""
        tag = 8 * field + DELIMITED
        if tag >= 0x80:
            at = self._reserve(1)
            self._out[at], tag = tag & 0x7F | 0x80, tag >> 7
        at = self._reserve(1 + width)
        self._out[at] = tag
        return self._size

    def _end(self, start: int, width: int) -> None:
        """Fills in a nested message's length. A varint may be padded, so nothing has to move."""
        length, at = self._size - start, start - width
        while at < start - 1:
            self._out[at] = length & 0x7F | 0x80
            at, length = at + 1, length >> 7
        if length >= 0x80:
            raise OverflowError("a message is too long for the room that its length was given")
        self._out[at] = length

    def _reserve(self, count: int) -> int:
        """Makes room for the next `count` bytes, and returns their offset."""
        at = self._size
        self._size += count
        if self._size + SPARE > self._capacity:
            self._grow()
        return at

    def _grow(self) -> None:
        self._buffer.extend(bytes(self._size + SPARE))
        self._out, self._capacity = self._buffer, len(self._buffer)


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


# Protobuf merges messages that are joined as bytes, so generated code can prepare these pieces.
_LEGAL_MOVES = [pb.Turn(legal_moves=[_move(move)]).SerializeToString() for move in MOVES]
_EVENTS: list[Any] = [None] * len(EVENTS)
"""Each is made at its first use. A `GameOver` has the same field number for its events."""
_PHASES = [pb.Phase.Value(f"PHASE_{phase.name}") for phase in Phase]
_ENDS = {end: pb.End.Value(f"END_{end.name}") for end in End}
