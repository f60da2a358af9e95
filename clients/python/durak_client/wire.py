"""Reads turns and writes answers without protobuf, which would be most of their cost.

The numbers of fields and of enums' values are those of referee.proto. Each distinct move and event
is decoded only once. Tests compare the results with the generated code's.
"""

import struct
from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple, TypeVar

from durak_client import newer_referee
from durak_client.newer_referee import UNKNOWN_END, UnknownError
from durak_client.reader import Reader
from durak_rules import bits, cards
from durak_rules.bits import Mask
from durak_rules.cards import ALL_CARDS, CARD_BY_NUMBER, Card
from durak_rules.events import EVENT_BY_FIELDS, End, Event, EventKind, Outcome
from durak_rules.illegal import IllegalMoveError, broken_rule
from durak_rules.moves import MOVES, PASS, TAKE, Move
from durak_rules.view import Phase, Shown, View

MOST_REMEMBERED = 10_000  # A newer referee's fields could make every event distinct.

_READ_AT_ONCE = sum(1 << field for field in (1, 2, 3, 4, 7, 8, 9))

T = TypeVar("T")


class Response(NamedTuple):
    """The messages within a `PlayResponse`, which are still serialized."""

    welcome: bytes | None
    turns: list[bytes]
    games_over: list[bytes]


def read_response(data: bytes) -> Response:
    welcomes, batch = _fields(data, 1), b"".join(_fields(data, 2))
    return Response(welcomes[0] if welcomes else None, _fields(batch, 1), _fields(batch, 2))


class TurnFields:
    """Reads the message of a `Turn`: a few fields at once, and the rest on demand."""

    legal_moves: tuple[Move, ...]
    game_id: int
    """The id tells the games apart, for a bot that remembers each."""
    random_seed: int
    clock_ms: int
    """The time on the clock when the turn was sent, or 0 if clocks are off."""

    def __init__(self, data: bytes) -> None:
        self._data, self._hand, self._note = data, b"", ""
        self._view: View | None = None
        self._rng: Random | None = None
        self._id = self.game_id = self.random_seed = self.clock_ms = self._trump_card = 0
        moves: list[Move] = []
        reader, missing, all_known = Reader(data), _READ_AT_ONCE, True
        while field := reader.next_field():
            if field == 8:
                if (move := _legal_move(reader)) is None:
                    all_known = False
                else:
                    moves.append(move)
            elif not missing:
                break
            elif field == 1:
                self._id = reader.fixed()
            elif field == 2:
                self.game_id = reader.fixed()
            elif field == 3:
                self.random_seed = reader.fixed()
            elif field == 4:
                self.clock_ms = reader.fixed()
            elif field == 7:
                self._hand = reader.payload()
            elif field == 9:
                self._trump_card = reader.value
            if field < 10:
                missing &= ~bits.only(field)
        self.legal_moves = tuple(moves)
        self._offered: tuple[Move | None, ...] = self.legal_moves
        if not all_known:
            if not moves:
                raise UnknownError("a move")
            # Unknown moves keep their indexes, because the referee counts them too.
            self._offered = tuple([_offer(offer) for offer in _fields(data, 8)])
            newer_referee.warn_of_moves()

    def _show(self, view: View, random_seed: int) -> None:
        """Fills the turn from a view instead of from a message."""
        self._view, self.random_seed = view, random_seed
        self.legal_moves = self._offered = view.legal_moves
        self._hand, self._trump_card = bytes(view.hand), view.trump_card

    @property
    def budget_ms(self) -> int:
        """How long a bot can think on every turn without ever running out of time."""
        return _number(self._data, 23)

    @property
    def hand(self) -> tuple[Card, ...]:
        return cards.cards_of(_mask(self._hand))

    @property
    def trump_card(self) -> Card:
        return _card(self._trump_card)

    @property
    def trump(self) -> str:
        return _card(self._trump_card).suit

    @property
    def view(self) -> View:
        if self._view is None:
            self._view = _view(self)
        return self._view


def answer(turn: TurnFields, move: Move | Card | str) -> bytes:
    """Returns a serialized `Reply` with one answer. Such replies merge when they are joined."""
    if type(move) is not Move and isinstance(move, (Card, str)):
        move = Move.parse(str(move))
    for index, offered in enumerate(turn._offered):
        if offered is move and move is not None:
            plain = move_answer(turn._id, index)
            return _nested(1, plain[2:] + _nested(4, turn._note.encode())) if turn._note else plain
    raise IllegalMoveError(f"illegal move {move}: {broken_rule(turn.view, move)}")


def move_answer(turn_id: int, index: int) -> bytes:
    if index < 128:
        return _SHORT_ANSWER(b"\x0a\x07\x0d", turn_id, 0x10, index)
    return _nested(1, b"\x0d" + struct.pack("<I", turn_id) + _numbered(2, index))


def resignation(turn: bytes, reason: str) -> bytes:
    return _nested(1, b"\x0d" + _last(turn, 1).ljust(4, b"\0") + _nested(3, reason.encode()))


def request(answers: list[bytes]) -> bytes:
    """Wraps the answers in a serialized `PlayRequest`."""
    return _nested(2, b"".join(answers))


def hello(token: str, revision: int, tables: int) -> bytes:
    return _nested(1, _nested(1, token.encode()) + _numbered(2, revision) + _numbered(3, tables))


def rules_and_seats(welcome: bytes) -> tuple[str, int]:
    return _last(welcome, 2).decode(), _number(welcome, 3)


def clock_and_budget(turn: bytes) -> tuple[int, int]:
    return int.from_bytes(_last(turn, 4), "little"), _number(turn, 23)


def with_budget(turn: bytes, budget_ms: int) -> bytes:
    return turn + _numbered(23, budget_ms)


def game_over(message: bytes) -> tuple[int, int, Outcome, list[Event], str]:
    """Returns the fields of a `GameOver`, without the events that this SDK does not know."""
    game_id = int.from_bytes(_last(message, 1), "little")
    outcome = Outcome(_ENDS.get(_number(message, 3), UNKNOWN_END), tuple(_last(message, 4)))
    events = [event for data in _fields(message, 15) if (event := _decoded(data, _EVENTS, _event))]
    return game_id, _number(message, 2), outcome, events, _last(message, 5).decode()


def _nested(field: int, payload: bytes) -> bytes:
    return _varint(8 * field + 2) + _varint(len(payload)) + payload


def _numbered(field: int, number: int) -> bytes:
    return _varint(8 * field) + _varint(number)


def _varint(number: int) -> bytes:
    if number < 0x80:
        return bytes([number])
    return bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _view(turn: TurnFields) -> View:
    view = View.__new__(View)
    view.legal_moves, view.trump_card = turn.legal_moves, _card(turn._trump_card)
    view.hand_mask, view.discard_mask = _mask(turn._hand), 0
    view.seat = view.stock_size = view.attacker = view.defender = 0
    view.limit = view.bout = view.idle_bouts = view.lowest_seat = view.lowest_card = 0
    view.attacks = view.defences = ()
    view.shown, view.events, view.taken = (), [], False
    reader = Reader(turn._data)
    while field := reader.next_field():
        if field == 5:
            view.seat = reader.value
        elif field == 6 and reader.value not in _PHASES:
            raise UnknownError("a phase")  # A view would guess the phase from the table.
        elif field == 10:
            view.stock_size = reader.value
        elif field == 11:
            view.discard_mask |= _mask(reader.payload())
        elif field == 12:
            view.shown += (_shown(reader.payload()),)
        elif field == 13:
            view.attacks += _cards(reader.payload())
        elif field == 14:
            view.defences += _cards(reader.payload())
        elif field == 15 and (event := _decoded(reader.payload(), _EVENTS, _event)):
            view.events.append(event)
        elif field == 16:
            view.attacker = reader.value
        elif field == 17:
            view.defender = reader.value
        elif field == 18:
            view.taken = reader.value != 0
        elif field == 19:
            view.limit = reader.value
        elif field == 20:
            view.bout = reader.value
        elif field == 21:
            view.idle_bouts = reader.value
        elif field == 22:
            _read_lowest_trump(reader.payload(), view)
    view.to_move = view.seat
    return view


def _number(message: bytes, wanted: int) -> int:
    number, reader = 0, Reader(message)
    while field := reader.next_field():
        if field == wanted:  # If a field is repeated, its last value counts.
            number = reader.value
    return number


def _last(message: bytes, wanted: int) -> bytes:
    found = _fields(message, wanted)
    return found[-1] if found else b""


def _legal_move(reader: Reader) -> Move | None:
    # The last byte of most moves identifies them, and checking that guess is faster than a hash.
    usual, move = _USUAL_OFFERS[reader.data[reader.at - 1]]
    if len(usual) == reader.at - reader.start and reader.data.startswith(usual, reader.start):
        return move
    return _decoded(reader.payload(), _OFFERS, _offer)


def _shown(player: bytes) -> Shown:
    shown, reader = Shown.__new__(Shown), Reader(player)
    shown.size = shown.known = shown.dealt = 0
    shown.has_passed = shown.is_out = False
    while field := reader.next_field():
        if field == 1:
            shown.size = reader.value
        elif field == 2:
            shown.known |= _mask(reader.payload())
        elif field == 3:
            shown.dealt = reader.value
        elif field == 4:
            shown.has_passed = reader.value != 0
        elif field == 5:
            shown.is_out = reader.value != 0
    return shown


def _read_lowest_trump(message: bytes, view: View) -> None:
    reader = Reader(message)
    while field := reader.next_field():
        if field == 1:
            view.lowest_seat = reader.value
        elif field == 2:
            view.lowest_card = _card(reader.value)


def _fields(message: bytes, wanted: int) -> list[bytes]:
    found, reader = [], Reader(message)
    while field := reader.next_field():
        if field == wanted:
            found.append(reader.payload())
    return found


# Every card's number fits one byte, so a packed list of cards is their bytes.
def _cards(numbers: bytes) -> tuple[Card, ...]:
    return tuple([_card(number) for number in numbers])


def _mask(numbers: bytes) -> Mask:
    mask = 0
    for number in numbers:
        if number >= 64 or not ALL_CARDS >> number & 1:
            raise UnknownError("a card")
        mask |= bits.only(number)
    return mask


def _card(number: int) -> Card:
    if (card := CARD_BY_NUMBER.get(number)) is None:
        raise UnknownError("a card")
    return card


def _decoded(data: bytes, known: dict[bytes, T], decode: Callable[[bytes], T | None]) -> T | None:
    if (value := known.get(data)) is None:
        value = decode(data)
        if value is not None and len(known) < MOST_REMEMBERED:
            known[data] = value
    return value


def _offer(move: bytes) -> Move | None:
    return _MOVES.get((_number(move, 1), *sorted(_last(move, 2))))


def _event(event: bytes) -> Event | None:
    kind = _EVENT_KINDS.get(_number(event, 1))
    made = _offer(_last(event, 3)) if kind is EventKind.MOVED else None
    fields = kind, _number(event, 2), made, _number(event, 4), _number(event, 5) or None
    return EVENT_BY_FIELDS.get(fields)


_MOVE_KINDS = {TAKE: 2, PASS: 3}
_MOVES: dict[tuple[Any, ...], Move] = {(_MOVE_KINDS.get(m, 1), *m.cards): m for m in MOVES}
# The protocol numbers these in the order that the rules have them in.
_PHASES = range(len(Phase) + 1)
_EVENT_KINDS = dict(enumerate(EventKind, 1))
_ENDS = dict(enumerate(End, 1))
_USUAL_OFFERS: list[tuple[bytes, Move | None]] = [(b"", None)] * 256
for _key, _single in _MOVES.items():
    if len(_single.cards) < 2:
        _bytes = _numbered(1, _key[0]) + (_nested(2, bytes(_key[1:])) if _single.cards else b"")
        _USUAL_OFFERS[_bytes[-1]] = _bytes, _single
_OFFERS: dict[bytes, Move] = {}
_EVENTS: dict[bytes, Event] = {}
_SHORT_ANSWER = struct.Struct("<3sIBB").pack
