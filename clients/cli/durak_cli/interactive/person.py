"""The table of `durak play`: a person in one seat, and bots in the others."""

from collections.abc import Sequence

from durak_cli.interactive.typed_moves import HELP, read_line, typed_move
from durak_cli.output.seat_view import say_view
from durak_cli.output.terminal import console, indented, note, say, say_cards
from durak_ladder.records.frames import shown_names
from durak_referee.leg import play_leg
from durak_referee.play.observer import SeatObserver
from durak_referee.play.table import seeded_deals
from durak_referee.result import Game
from durak_referee.seats.base import SeatKind
from durak_referee.seats.callback import CallbackSeat
from durak_referee.seats.process import ProcessSeat
from durak_referee.spec import BotSpec, Terms
from durak_rules import IllegalMoveError, Move, NotationError, Phase, View
from durak_rules.records import Record
from durak_rules.words import Narrator, outcome_words

NAME = "human"


class Person:
    """Is shown nothing but the view of their seat."""

    def __init__(self, names: list[str]) -> None:
        self._names, self._narrator = names, Narrator(names)
        self._is_greeted = False

    def hear(self, view: View) -> None:
        if not self._is_greeted:
            self._is_greeted = True
            say(f"You are {self._names[view.seat]}, in seat {view.seat}.", style="bold")
            say(HELP)
            if shown := view.lowest_trump:
                say_cards(f"{self._names[shown.seat]} shows the lowest trump, {shown.card}.")
        for event in view.events:
            say_cards(f"  {self._narrator.tell(event)}")

    async def choose(self, view: View) -> Move | None:
        self._show(view)
        while True:
            console().print(f"{_question(view)}> ", end="")
            line = await read_line()
            if line is None or not console().is_terminal:
                say()
            text = "q" if line is None else line.strip().lower()
            if text in ("q", "quit", "exit"):
                return None
            if text in ("", "?", "h", "help"):
                say(HELP)
                self._show(view)
                continue
            try:
                return typed_move(text, view)
            except (NotationError, IllegalMoveError) as error:
                say_cards(f"Try again: {error}.", style="yellow")

    def _show(self, view: View) -> None:
        say()
        say_view(view, self._names)
        for number, move in enumerate(view.legal_moves, 1):
            say_cards(f"  {number:>3}. {move}")


def _question(view: View) -> str:
    if view.phase is Phase.DEFEND:
        return f"Beat {view.attacks[len(view.defences)]} or take"
    return "Lead" if view.phase is Phase.LEAD else "Throw in or pass"


async def play_game(rivals: Sequence[BotSpec], seed: str, seat: int | None) -> Record:
    """Without a `seat` for the person, the seed decides."""
    (deal,) = seeded_deals(seed, range(1), len(rivals) + 1)
    seat = deal.seating.index(0) if seat is None else seat
    place, names = deal.seating[seat], [bot.name for bot in rivals]
    names.insert(place, NAME)
    shown = shown_names(names[player] for player in deal.seating)
    person = Person(shown)
    seats: list[SeatKind] = [*map(ProcessSeat, rivals)]
    seats.insert(place, CallbackSeat(NAME, person.choose))
    games: list[Game] = []
    observer = SeatObserver(place, person.hear)
    await play_leg(seats, [deal], Terms(time_control=None), games.append, observer)
    (game,) = games
    if game.fault and seat in game.outcome.losers:
        say("You left the game.", style="bold")
    else:
        say(f"\n{outcome_words(game.outcome, shown)}.", style="bold")
        if game.fault:
            note(indented(f"{game.fault.cause}: {game.fault.detail.rstrip()}"))
    return game.record(seed, names)
