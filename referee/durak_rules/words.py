"""Describes a game's events and its ending in English."""

from collections.abc import Sequence

from durak_rules.cards import Card
from durak_rules.events import End, Event, EventKind, Outcome
from durak_rules.moves import PASS, TAKE, Move


class Narrator:
    """Describes a game's events. It must be given all of them, in order."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._clear_table()

    def _clear_table(self) -> None:
        self._led = self._taken = False
        self._unbeaten: list[Card] = []

    def tell(self, event: Event) -> str:
        name = self._names[event.seat]
        cards = f"{event.count} card{'s' * (event.count != 1)}"
        if event.move:
            return f"{name} {self._move(event.move)}"
        self._clear_table()
        if event.kind is EventKind.DISCARDED:
            return f"{name} beats off the attack: {cards} discarded"
        if event.kind is EventKind.PICKED_UP:
            return f"{name} picks up {cards}"
        if event.kind is EventKind.DREW:
            return f"{name} draws {cards}" + (
                f", with the trump {event.card}" if event.card else ""
            )
        return f"{name} is out"

    def _move(self, move: Move) -> str:
        if move is PASS:
            return "passes"
        if move is TAKE:
            self._taken = True
            return "takes"
        if self._unbeaten and not self._taken:
            return f"beats {self._unbeaten.pop(0)} with {move}"
        verb = "throws in" if self._led else "leads"
        self._led = True
        self._unbeaten += move.cards
        return f"{verb} {move}"


def outcome_words(outcome: Outcome, names: Sequence[str]) -> str:
    losers = " and ".join(names[seat] for seat in outcome.losers)
    return {
        End.FOOL: f"{losers} is the fool",
        End.DRAW: f"A draw: {losers} share the loss",
        End.STALLED: f"Stalled: {losers} share the loss",
        End.FORFEIT: f"{losers} forfeits",
    }[outcome.end]


def seat_names(players: Sequence[str]) -> list[str]:
    """Adds the seat to a name that sits at the table twice."""
    return [n if players.count(n) == 1 else f"{n} (seat {seat})" for seat, n in enumerate(players)]
