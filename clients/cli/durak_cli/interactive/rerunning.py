"""Runs a rerun, and puts its result into words."""

from functools import partial
from itertools import islice

from durak_cli.cards import say_cards
from durak_cli.seat_view import say_view
from durak_cli.terminal import counted, indented, note, say
from durak_ladder.frames import shown_names
from durak_referee.local import OpenSeats
from durak_referee.orphans import owning_children
from durak_referee.rerun import Rerun
from durak_referee.spec import BotSpec
from durak_referee.supervisor import supervise
from durak_referee.text import one_line
from durak_rules.records import Record


async def run_again(record: Record, seat: int, bot: BotSpec, port: int | None) -> Rerun:
    """Waits for a bot that is started by hand if `bot` has nothing to run."""
    rerun = Rerun(record, seat, bot)
    if bot.run:
        with owning_children():
            await rerun.run(supervise(bot, rerun.player, rerun.dealer))
        return rerun
    seats = OpenSeats(rerun.dealer)
    target = await seats.listen(port)
    try:
        say("Start your bot with these two variables set:")
        say(f"DURAK_REFEREE={target}\nDURAK_SEAT_TOKEN={bot.name}", style="bold")
        await rerun.run(
            seats.keep_open(
                rerun.player,
                bot.name,
                partial(note, "The bot has joined."),
                lambda _: note("The bot has left. Start it again to get the same turn."),
            )
        )
    finally:
        await seats.close()
    return rerun


def report(rerun: Rerun) -> bool:
    """Tells what happened, and returns whether the bot made every recorded move."""
    record, seat, agreed = rerun.record, rerun.seat, rerun.agreed
    detail = rerun.fault.detail.strip() if rerun.fault else ""
    trace = detail if "\n" in detail else ""
    # The SDK both prints a traceback and resigns with it: once is enough.
    if output := rerun.player.report.log.text().replace(trace, "").rstrip():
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
