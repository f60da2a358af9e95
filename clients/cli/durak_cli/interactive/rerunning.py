"""Runs a rerun, and puts its result into words."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from itertools import islice

from durak_cli.output.seat_view import say_view
from durak_cli.output.terminal import counted, indented, note, say, say_cards
from durak_ladder.records.frames import shown_names
from durak_ladder.records.rerun import Rerun
from durak_referee.seats.open import OpenSeat, open_port
from durak_referee.seats.process import ProcessSeat
from durak_referee.spec import BotSpec
from durak_referee.text import one_line
from durak_rules.records import Record

# The name and token of a bot that is started by hand.
OPEN_SEAT = "open-1"


async def run_again(record: Record, seat: int, bot: BotSpec | None, port: int | None) -> Rerun:
    async with nullcontext(ProcessSeat(bot)) if bot else _open_seat(port) as player:
        rerun = Rerun(record, seat, player)
        await rerun.run()
    return rerun


@asynccontextmanager
async def _open_seat(port: int | None) -> AsyncIterator[OpenSeat]:
    async with open_port(port) as service:
        say("Start your bot with these two variables set:")
        say(f"DURAK_REFEREE={service.target}\nDURAK_SEAT_TOKEN={OPEN_SEAT}", style="bold")
        yield OpenSeat(
            OPEN_SEAT,
            service,
            on_join=lambda: note("The bot has joined."),
            on_leave=lambda _: note("The bot has left. Start it again to get the same turn."),
        )


def report(rerun: Rerun) -> bool:
    """Tells what happened, and returns whether the bot made every recorded move."""
    record, seat, agreed = rerun.record, rerun.seat, rerun.agreed
    detail = rerun.fault.detail.strip() if rerun.fault else ""
    trace = detail if "\n" in detail else ""
    # The SDK both prints a traceback and resigns with it: once is enough.
    if output := rerun.bot.report.log.text().replace(trace, "").rstrip():
        note(f"The bot's output:\n{indented(output)}")
    turns = sum(position.to_move == seat for position in islice(record.positions(), agreed))
    at_forfeit = agreed == len(record.moves)
    cause = f" ({one_line(record.cause)})" if record.cause else ""
    if not rerun.fault and at_forfeit:
        say(f"No move differs: the bot made the same {counted(turns, 'move')} as seat {seat}.")
        if rerun.other_move:
            say_cards(f"Where the seat forfeited{cause}, the bot now plays {rerun.other_move}.")
        return True
    view = next(islice(record.positions(), agreed, None)).view(seat)
    verb = "fails" if rerun.fault else "differs"
    say(f"Move {agreed + 1} {verb}, on turn {turns + 1} of seat {seat}.\n", style="bold")
    say_view(view, shown_names(record.players))
    say_cards(f"  Legal: {', '.join(map(str, view.legal_moves))}\n")
    say_cards(f"The record: {f'forfeits{cause}' if at_forfeit else record.moves[agreed]}")
    say_cards(f"The bot:    {f'forfeits ({rerun.fault})' if rerun.fault else rerun.other_move}")
    if trace:
        say(indented(trace))
    return False
