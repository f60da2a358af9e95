"""`durak referee` keeps seats open for bots that an author starts by hand, and shows the games."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from typer import BadParameter

from durak_cli import options
from durak_cli.author import event_loop
from durak_cli.local.run_setup import open_players
from durak_cli.options import MAX_DEALS, number
from durak_cli.output.files import open_record
from durak_cli.output.terminal import indented, note, say, say_note
from durak_ladder.records.files import RecordWriter
from durak_referee.leg import play_leg
from durak_referee.play.observer import Observer
from durak_referee.play.table import Table, seeded_deals
from durak_referee.result import Cause, Fault, Game
from durak_referee.seats.open import OpenSeat, open_port
from durak_referee.seats.process import ProcessSeat
from durak_referee.spec import ALL_BOTS, BotSpec, PlaySettings
from durak_referee.text import one_line
from durak_rules.cards import format_cards
from durak_rules.deals import new_seed
from durak_rules.words import Narrator, outcome_words

# A bot is dismissed after this many games, or a quick one would scroll games past for ever.
ROUND_GAMES = 10


def referee(
    bots: options.Bots = None,
    port: options.OpenPort = None,
    seats: Annotated[int | None, number("The table size. Default: one seat is open.", 2, 4)] = None,
    deals: Annotated[
        int | None,
        number("Stop after N games. Default: 10 for each start of your bot.", 1, MAX_DEALS),
    ] = None,
    seed: options.Seed = None,
    record: options.RecordTo = None,
    no_sandbox: options.TrustBots = False,
) -> None:
    """Keep a seat open for a bot that you start by hand, as in a debugger.

    It plays the BOTs, by default greedy. Clocks are off, and every move is shown.
    """
    names = bots or ["greedy"]
    seats = seats or min(4, len(names) + 1)
    if len(names) >= seats:
        raise BadParameter(
            f"{len(names)} bots leave none of {seats} seats open: name fewer, or use durak match"
        )
    with open_players(names, no_sandbox) as seated, open_record(record, seated) as writer:
        seed = seed or new_seed()
        note(f"Seed: {one_line(seed)}")
        event_loop.run(_play_games(seated, seats - len(seated), seed, deals, port, writer))


async def _play_games(
    bots: Sequence[BotSpec],
    open_seats: int,
    seed: str,
    games: int | None,
    port: int | None,
    writer: RecordWriter | None,
) -> None:
    """Plays that many `games`, or without a number plays rounds until it is stopped."""
    async with open_port(port) as service:
        guests = [
            OpenSeat(name, service, partial(note, f"{name} has joined."), partial(_say_left, name))
            for name in (f"open-{n + 1}" for n in range(open_seats))
        ]
        seats = [*guests, *map(ProcessSeat, bots)]
        names = [seat.name for seat in seats]

        def on_game(game: Game) -> None:
            if game.fault:
                say(indented(f"{game.fault.cause}: {game.fault.detail.rstrip()}"))
            if writer:
                writer.write([game.record(seed, names)])
            if games is None and (game.deal + 1) % ROUND_GAMES == 0:
                for guest in guests:
                    guest.dismiss()

        for guest in guests:
            say(f"\nStart a bot for the seat {guest.name} with these two variables set:")
            say(f"DURAK_REFEREE={service.target}\nDURAK_SEAT_TOKEN={guest.name}", style="bold")
        note("\nWaiting. Clocks are off, and Ctrl-C stops the referee.")
        # The deals are not mirrored, because the bot's one process would remember the cards.
        deals = seeded_deals(seed, range(games or MAX_DEALS), len(seats))
        terms = PlaySettings(tables=1, time_control=None, notes_of=ALL_BOTS)
        await play_leg(seats, deals, terms, on_game, GamePrinter(names))


def _say_left(name: str, fault: Fault | None) -> None:
    why = "has left" if fault else "has finished this round"
    if fault and fault.cause is not Cause.CLOSED:
        why = f"was cut off ({fault})"
    note(f"\n{name} {why}. Start it again to play on.")


class GamePrinter(Observer):
    """Shows games as they are played, one table at a time."""

    def __init__(self, bots: Sequence[str]) -> None:
        self._bots = [one_line(name) for name in bots]
        self._table: Table | None = None

    def see(self, table: Table) -> None:
        position = table.position
        names = [self._bots[bot] for bot in table.deal.seating]
        if table is not self._table:
            self._table, self._told, self._narrator = table, 0, Narrator(names)
            say(f"\nGame {table.game_id}, trump {position.trump_card}", style="bold")
            for seat, name in enumerate(names):
                say(f"  seat {seat}, {name}: {format_cards(position.hand(seat))}")
        for at, event in enumerate(position.history[self._told :], self._told):
            say(f"  {self._narrator.tell(event)}")
            if at in table.notes:
                say_note(table.notes[at], indent=4)
        self._told = len(position.history)
        if position.outcome:
            say(outcome_words(position.outcome, names), style="bold")
