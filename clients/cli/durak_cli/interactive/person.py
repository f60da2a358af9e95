"""The table of `durak play`: a person in one seat, and bots in the others."""

from durak_cli.cards import say_cards
from durak_cli.seat_view import say_view
from durak_cli.terminal import console, indented, note, say
from durak_cli.typed_moves import HELP, read_line, typed_move
from durak_ladder.frames import shown_names
from durak_referee.dealer import Dealer
from durak_referee.in_process import answer_turns
from durak_referee.leg import run_dealer
from durak_referee.orphans import owning_children
from durak_referee.player import Player
from durak_referee.result import BotReport, Game
from durak_referee.spec import MatchSpec
from durak_referee.supervisor import supervise
from durak_referee.table import Table
from durak_rules import IllegalMoveError, Move, NotationError, Phase, View
from durak_rules.words import Narrator, outcome_words


class Person:
    """Is shown nothing but the view of their seat."""

    def __init__(self, seat: int, names: list[str]) -> None:
        self._seat, self._names = seat, names
        self._narrator = Narrator(names)
        self._told: int | None = None

    def watch(self, table: Table) -> None:
        view = table.position.view(self._seat, self._told or 0)
        if self._told is None:
            say(f"You are {self._names[self._seat]}, in seat {self._seat}.", style="bold")
            say(HELP)
            if shown := view.lowest_trump:
                say_cards(f"{self._names[shown.seat]} shows the lowest trump, {shown.card}.")
        for event in view.events:
            say_cards(f"  {self._narrator.tell(event)}")
        self._told = (self._told or 0) + len(view.events)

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


async def play_game(spec: MatchSpec, seating: tuple[int, ...], seat: int) -> Game:
    names = shown_names(spec.bots[bot].name for bot in seating)
    person = Person(seat, names)
    games: list[Game] = []
    dealer = Dealer(spec, 0, [Player(BotReport()) for _ in spec.bots], games.append)
    dealer.watch = person.watch
    keepers = [
        supervise(bot, player, dealer) if bot.run else answer_turns(player, dealer, person.choose)
        for bot, player in zip(spec.bots, dealer.players, strict=True)
    ]
    with owning_children():
        await run_dealer(dealer, keepers)
    (game,) = games
    if game.fault and seat in game.outcome.losers:
        say("You left the game.", style="bold")
        return game
    say(f"\n{outcome_words(game.outcome, names)}.", style="bold")
    if game.fault:
        note(indented(f"{game.fault.cause}: {game.fault.detail.rstrip()}"))
    return game
