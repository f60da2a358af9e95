"""`durak play`."""

from contextlib import ExitStack
from typing import Annotated

import typer

from durak_cli import options
from durak_cli.output.files import open_record
from durak_cli.output.terminal import note
from durak_cli.runs.field import open_players
from durak_referee.text import one_line
from durak_rules.deals import new_seed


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
    no_sandbox: options.TrustBots = False,
) -> None:
    """Play a game yourself, against one to three bots."""
    from durak_cli.interactive import event_loop
    from durak_cli.interactive.person import play_game

    names = bots or ["heuristic"]
    if len(names) > 3:
        raise typer.BadParameter("a table has four seats, and one is yours: name at most 3 bots")
    if seat is not None and seat > len(names):
        raise typer.BadParameter(f"this table has seats 0 to {len(names)}", param_hint="--seat")
    seed = seed or new_seed()
    with open_players(names, no_sandbox) as rivals, ExitStack() as stack:
        writer = stack.enter_context(open_record(record, rivals)) if record else None
        played = event_loop.run(play_game(rivals, seed, seat))
        note(f"Seed: {one_line(seed)}")  # only now, because it gives the deck away
        if writer:
            writer.write([played])
