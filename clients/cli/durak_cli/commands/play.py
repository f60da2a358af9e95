"""`durak play`."""

from contextlib import ExitStack, closing
from typing import Annotated

import typer

from durak_cli import options
from durak_cli.terminal import note
from durak_ladder.record_files import RecordWriter
from durak_referee.bots import open_bots
from durak_referee.spec import BotKind, BotSpec, MatchSpec
from durak_referee.text import one_line
from durak_rules.deals import new_seed, seating_for


def play(
    bots: Annotated[
        list[str] | None,
        typer.Argument(metavar="[BOT]...", help=f"{options.BOT_HELP} Unset, heuristic."),
    ] = None,
    seat: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Your seat, from 0. Unset, the seed decides."),
    ] = None,
    seed: options.Seed = None,
    record: options.RecordTo = None,
) -> None:
    """Play a game yourself, against one to three bots."""
    from durak_cli import event_loop
    from durak_cli.person import play_game

    names = bots or ["heuristic"]
    if len(names) > 3:
        raise typer.BadParameter("a table has four seats, and one is yours: name at most 3 bots")
    if seat is not None and seat > len(names):
        raise typer.BadParameter(f"this table has seats 0 to {len(names)}", param_hint="--seat")
    seed = seed or new_seed()
    seating = seating_for(seed, deal=0, leg=0, seats=len(names) + 1, mirrored=False)
    seat = seating.index(0) if seat is None else seat
    with open_bots(names) as rivals, ExitStack() as stack:
        writer = stack.enter_context(closing(RecordWriter(record))) if record else None
        lineup = list(rivals)
        lineup.insert(seating[seat], BotSpec("human", BotKind.COMMAND, run=()))
        spec = MatchSpec(tuple(lineup), seed, range(1), mirrored=False, time_control=None)
        game = event_loop.run(play_game(spec, seating, seat))
        note(f"Seed: {one_line(seed)}")  # only now, because it gives the deck away
        if writer:
            writer.write([game.record(spec)])
