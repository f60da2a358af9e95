"""`durak referee`."""

from contextlib import ExitStack
from typing import Annotated

import typer

from durak_cli import options
from durak_cli.output.files import open_record
from durak_cli.output.terminal import note
from durak_cli.runs.field import open_players
from durak_referee.text import one_line
from durak_rules.deals import new_seed


def referee(
    bots: Annotated[
        list[str] | None,
        typer.Argument(metavar="[BOT]...", help=f"{options.BOT_HELP} Unset, greedy."),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="Unset, 50051 or else any free port."),
    ] = None,
    seats: Annotated[
        int | None,
        typer.Option(min=2, max=4, metavar="N", help="Unset, one more than there are BOTs."),
    ] = None,
    deals: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=options.MAX_DEALS,
            metavar="N",
            help="Stop after N games. Unset, each start of your bot plays up to 10.",
        ),
    ] = None,
    seed: options.Seed = None,
    record: options.RecordTo = None,
    no_sandbox: options.TrustBots = False,
) -> None:
    """Keep seats open for bots that you start by hand, with clocks off and every move shown."""
    from durak_cli.interactive import event_loop
    from durak_cli.interactive.open_table import host

    names = bots or ["greedy"]
    seats = seats or min(4, len(names) + 1)
    if len(names) >= seats:
        raise typer.BadParameter(
            f"{len(names)} bots leave none of {seats} seats open: name fewer, or use durak match"
        )
    with open_players(names, no_sandbox) as seated, ExitStack() as stack:
        writer = stack.enter_context(open_record(record, seated)) if record else None
        seed = seed or new_seed()
        note(f"Seed: {one_line(seed)}")
        event_loop.run(host(seated, seats - len(seated), seed, deals, port, writer))
