"""The table of `durak referee`: says how to join it, and shows and records its games."""

from functools import partial

from durak_cli.narration import Commentary
from durak_cli.terminal import indented, note, say
from durak_ladder.record_files import RecordWriter
from durak_referee.dealer import Dealer
from durak_referee.leg import run_dealer
from durak_referee.local import OpenSeats
from durak_referee.orphans import owning_children
from durak_referee.player import Player
from durak_referee.result import BotReport, Cause, Fault, Game
from durak_referee.spec import MatchSpec
from durak_referee.supervisor import supervise

# Without an end, a quick bot would scroll games past for ever.
ROUND_GAMES = 10


async def host(
    spec: MatchSpec, port: int | None, writer: RecordWriter | None, in_rounds: bool
) -> None:
    """Plays `spec`, with an open seat for each of its bots that has nothing to run."""
    players = [Player(BotReport()) for _ in spec.bots]
    guests = {bot.name: p for bot, p in zip(spec.bots, players, strict=True) if not bot.run}

    def on_game(game: Game) -> None:
        if game.fault:
            say(indented(f"{game.fault.cause}: {game.fault.detail.rstrip()}"))
        if writer:
            writer.write([game.record(spec)])
        if in_rounds and (game.deal + 1) % ROUND_GAMES == 0:
            for guest in guests.values():
                guest.dismiss()

    dealer = Dealer(spec, 0, players, on_game)
    dealer.watch = Commentary([bot.name for bot in spec.bots]).watch
    seats = OpenSeats(dealer)
    target = await seats.listen(port)
    for name in guests:
        say(f"\nStart a bot for the seat {name} with these two variables set:")
        say(f"DURAK_REFEREE={target}\nDURAK_SEAT_TOKEN={name}", style="bold")
    note("\nWaiting. Clocks are off, and Ctrl-C stops the referee.")
    keepers = [
        supervise(bot, player, dealer)
        if bot.run
        else seats.keep_open(
            player, bot.name, partial(note, f"{bot.name} has joined."), partial(_left, bot.name)
        )
        for bot, player in zip(spec.bots, players, strict=True)
    ]
    try:
        with owning_children():
            await run_dealer(dealer, keepers)
    finally:
        await seats.close()


def _left(name: str, fault: Fault | None) -> None:
    why = "has left" if fault else "has finished this round"
    if fault and fault.cause is not Cause.CLOSED:
        why = f"was cut off ({fault})"
    note(f"\n{name} {why}. Start it again to play on.")
