"""`durak play` seats the person at the terminal against bots, and reads their moves."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

import anyio
from typer import BadParameter

from durak_cli import options
from durak_cli.author import event_loop
from durak_cli.local.run_setup import open_players
from durak_cli.output.files import open_record
from durak_cli.output.seat_view import say_view
from durak_cli.output.terminal import console, indented, note, say, say_cards
from durak_ladder.records.frames import shown_names
from durak_referee.leg import play_leg
from durak_referee.play.observer import SeatObserver
from durak_referee.play.table import seeded_deals
from durak_referee.result import Game
from durak_referee.seats.base import Seat
from durak_referee.seats.callback import CallbackSeat
from durak_referee.seats.process import ProcessSeat
from durak_referee.spec import ALL_BOTS, BotSpec, PlaySettings
from durak_referee.text import one_line
from durak_rules import PASS, TAKE, IllegalMoveError, Move, NotationError, Phase, View
from durak_rules.deals import new_seed
from durak_rules.illegal import broken_rule
from durak_rules.records import Record
from durak_rules.words import Narrator, outcome_words

HUMAN = "human"
HELP = (
    "Type a move's number, or its cards (7h, 10♥, or 7c 7h to lead both), "
    "t to take, p to pass, ? for help or q to quit."
)
MAX_LINE = 200


def play(
    bots: options.Bots = None,
    seat: Annotated[int | None, options.number("Your seat. Default: the seed decides.", 0)] = None,
    seed: options.Seed = None,
    record: options.RecordTo = None,
    no_sandbox: options.TrustBots = False,
) -> None:
    """Play a game yourself against one to three bots, by default heuristic."""
    names = bots or ["heuristic"]
    if len(names) > 3:
        raise BadParameter("a table has four seats, and one is yours: name at most 3 bots")
    if seat is not None and seat > len(names):
        raise BadParameter(f"this table has seats 0 to {len(names)}", param_hint="--seat")
    seed = seed or new_seed()
    with open_players(names, no_sandbox) as rivals, open_record(record, rivals) as writer:
        played = event_loop.run(play_game(rivals, seed, seat))
        note(f"Seed: {one_line(seed)}")  # Any earlier, the seed would give the deck away.
        if writer:
            writer.write([played])


class TerminalPlayer:
    """Shows the person the views of their seat, and nothing else, and asks for their moves."""

    def __init__(self, names: list[str]) -> None:
        self._names, self._narrator = names, Narrator(names)
        self._is_greeted = False

    def tell_events(self, view: View) -> None:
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
    """Plays one game. If the person chose no seat, the seed decides it."""
    (deal,) = seeded_deals(seed, range(1), len(rivals) + 1)
    seat = deal.seating.index(0) if seat is None else seat
    index, names = deal.seating[seat], [bot.name for bot in rivals]
    names.insert(index, HUMAN)
    shown = shown_names(names[player] for player in deal.seating)
    person = TerminalPlayer(shown)
    seats: list[Seat] = [*map(ProcessSeat, rivals)]
    seats.insert(index, CallbackSeat(HUMAN, person.choose))
    games: list[Game] = []
    observer = SeatObserver(index, person.tell_events)
    terms = PlaySettings(time_control=None, notes_of=ALL_BOTS)
    await play_leg(seats, [deal], terms, games.append, observer)
    (game,) = games
    if game.fault and seat in game.outcome.losers:
        say("You left the game.", style="bold")
    else:
        say(f"\n{outcome_words(game.outcome, shown)}.", style="bold")
        if game.fault:
            note(indented(f"{game.fault.cause}: {game.fault.detail.rstrip()}"))
    return game.record(seed, names)


def typed_move(text: str, view: View) -> Move:
    """Returns the legal move that the text names, or raises an error that says what is wrong."""
    text, moves = text.strip().lower(), view.legal_moves
    if re.fullmatch(r"[0-9]+\.?", text):
        number = int(text.rstrip("."))
        if not 1 <= number <= len(moves):
            raise NotationError(f"there is no move {number}: the list ends at {len(moves)}")
        return moves[number - 1]
    # This splits "7c7h" into two cards, and joins "7 h" into one.
    cards = re.sub(r"(10|[6-9tjqka])\s*([cdhs♣♦♥♠♧♢♡♤][\ufe0e\ufe0f]?)", r" \1\2 ", text)
    words = {"t": TAKE, "take": TAKE, "p": PASS, "pass": PASS}
    move = words.get(text) or Move.parse(cards)
    if move not in moves:
        raise IllegalMoveError(broken_rule(view, move))
    return move


async def read_line() -> str | None:
    """Returns the next line of standard input, or None at its end. The referee runs meanwhile."""
    line = b""
    with suppress(OSError):
        while not line.endswith(b"\n"):
            with suppress(PermissionError):  # Linux cannot wait on a plain file, which is ready.
                await anyio.wait_readable(0)
            if not (byte := os.read(0, 1)):
                break
            line = line[:MAX_LINE] + byte
    return line.decode(errors="replace") if line else None
