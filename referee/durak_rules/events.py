"""The events that every player sees, and the ways in which a game can end."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from durak_rules.cards import DECK, HAND_SIZE, Card
from durak_rules.moves import MOVES, Move

SEAT_COUNTS = (2, 3, 4)
_SEATS = range(max(SEAT_COUNTS))


class EventKind(StrEnum):
    MOVED = "moved"
    DISCARDED = "discarded"
    PICKED_UP = "picked_up"
    DREW = "drew"
    WENT_OUT = "went_out"


@dataclass(frozen=True, eq=False)
class Event:
    """Says that `seat` made `move`, discarded, picked up or drew `count` cards, or went out.

    `card` is the face-up trump, in the draw that took it. Each event exists only once, in the
    tables below, so playing a move allocates nothing, and `is` can compare events.
    """

    kind: EventKind
    seat: int
    move: Move | None = None
    count: int = 0
    card: Card | None = None
    index: int = field(default=-1, repr=False)
    """The event's index in `EVENTS`."""

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return _existing, (self.kind, self.seat, self.move, self.count, self.card)


def _existing(*fields: Any) -> Event:
    return EVENT_BY_FIELDS.get(fields) or Event(*fields)


EVENTS: list[Event] = []


def _new(kind: EventKind, seat: int, **fields: Any) -> Event:
    EVENTS.append(Event(kind, seat, index=len(EVENTS), **fields))
    return EVENTS[-1]


def _counted(kind: EventKind) -> list[list[Event]]:
    return [[_new(kind, seat, count=n) for n in range(2 * HAND_SIZE + 1)] for seat in _SEATS]


MOVED = [[_new(EventKind.MOVED, seat, move=move) for move in MOVES] for seat in _SEATS]
DISCARDED = _counted(EventKind.DISCARDED)
PICKED_UP = _counted(EventKind.PICKED_UP)
DREW = _counted(EventKind.DREW)
WENT_OUT = [_new(EventKind.WENT_OUT, seat) for seat in _SEATS]
DREW_LAST = {
    (seat, count, card): _new(EventKind.DREW, seat, count=count, card=card)
    for seat in _SEATS
    for count in range(1, HAND_SIZE + 1)
    for card in DECK
}
EVENT_BY_FIELDS: dict[object, Event] = {
    (event.kind, event.seat, event.move, event.count, event.card): event for event in EVENTS
}


class End(StrEnum):
    FOOL = "fool"
    DRAW = "draw"
    STALLED = "stalled"
    FORFEIT = "forfeit"


class Outcome(NamedTuple):
    """How a game ended, and the seats that share its one loss."""

    end: End
    losers: tuple[int, ...]

    def score(self, seat: int) -> float:
        """Returns 1 minus the seat's share of the loss."""
        return 1 - 1 / len(self.losers) if seat in self.losers else 1.0
