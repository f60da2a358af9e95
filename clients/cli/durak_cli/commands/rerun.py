"""`durak rerun`."""

from typing import Annotated

import typer

from durak_cli import options
from durak_cli.terminal import note
from durak_ladder.record_files import game_in
from durak_referee.bots import open_bots
from durak_referee.spec import BotKind, BotSpec
from durak_referee.text import one_line
from durak_rules.records import Record


def rerun(
    file: options.RecordFile,
    bot: Annotated[str | None, typer.Argument(metavar="BOT", help=options.BOT_HELP)] = None,
    game: Annotated[int, typer.Option(min=1, metavar="N", help="The game, from 1.")] = 1,
    seat: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="The seat, from 0. Unset, the one with BOT's name."),
    ] = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for a bot that you start, as in a debugger.")
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, metavar="N", help="With --wait. Unset, 50051 or else any free port."
        ),
    ] = None,
) -> None:
    """Give a bot the turns of one seat in a recorded game, and find the first move that differs."""
    from durak_cli import event_loop
    from durak_cli.rerunning import report, run_again
    from durak_referee.rerun import has_turn_seeds

    if wait == (bot is not None):
        raise typer.BadParameter("give either a BOT, or --wait to start one by hand")
    if port is not None and not wait:
        raise typer.BadParameter("--port is for a bot that you start by hand: add --wait")
    record = game_in(file, game)
    with open_bots([] if bot is None else [bot]) as found:
        spec = found[0] if found else BotSpec("open-1", BotKind.COMMAND, run=())
        seat = _seat(record, seat, spec.name)
        name = one_line(record.players[seat])
        note(f"Game {game}, seat {seat} ({name}). Clocks are off, and Ctrl-C stops.")
        if not has_turn_seeds(record):
            note(
                "The record lacks its seed, deal or leg, so the turns' random seeds are not "
                "the original ones: a bot that uses them may differ.",
                style="yellow",
            )
        result = event_loop.run(run_again(record, seat, spec, port))
    if not report(result):
        raise typer.Exit(1)


def _seat(record: Record, seat: int | None, bot: str) -> int:
    # A ladder's records name versions, as NAME@N.
    named = [n for n, name in enumerate(record.players) if bot in (name, name.rpartition("@")[0])]
    if seat is None and len(named) == 1:
        return named[0]
    if seat is None or seat >= len(record.players):
        seats = ", ".join(f"{n} ({one_line(name)})" for n, name in enumerate(record.players))
        raise typer.BadParameter(f"choose one of this game's seats: {seats}", param_hint="--seat")
    return seat
