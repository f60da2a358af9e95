"""`durak rerun`."""

from typing import Annotated

import typer

from durak_cli import options
from durak_cli.output.terminal import note, titled
from durak_ladder.records.files import numbered_games
from durak_ladder.store.names import names_meant
from durak_referee.bots.arguments import open_bots
from durak_referee.spec import BotSpec
from durak_referee.text import one_line
from durak_rules.records import Record


def rerun(
    file: options.RecordFile,
    bot: Annotated[str | None, typer.Argument(metavar="BOT", help=options.BOT_HELP)] = None,
    game: Annotated[
        list[int] | None,
        typer.Option(min=1, metavar="N", help="The game, from 1. Repeated, each. Unset, 1."),
    ] = None,
    seat: Annotated[
        list[int] | None,
        typer.Option(
            min=0,
            metavar="N",
            help="The seat, from 0. Repeated, each. Unset, the one with BOT's name.",
        ),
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
    if wait == (bot is not None):
        raise typer.BadParameter("give either a BOT, or --wait to start one by hand")
    if port is not None and not wait:
        raise typer.BadParameter("--port is for a bot that you start by hand: add --wait")
    games = numbered_games(file, game or [1])
    with open_bots([] if bot is None else [bot]) as found:
        spec = found[0] if found else None
        chosen = {
            f"Game {number}, seat {place}": (number, record, place)
            for number, record in games
            for place in _seats(number, record, seat, spec)
        }
        agreed = [_rerun(*each, spec, port) for each in titled(chosen)]
    if not all(agreed):
        raise typer.Exit(1)


def _rerun(number: int, record: Record, seat: int, bot: BotSpec | None, port: int | None) -> bool:
    from durak_cli.interactive import event_loop
    from durak_cli.interactive.rerunning import report, run_again
    from durak_ladder.records.rerun import has_turn_seeds

    name = one_line(record.players[seat])
    note(f"Game {number}, seat {seat} ({name}). Clocks are off, and Ctrl-C stops.")
    if not has_turn_seeds(record):
        note(
            "The record lacks its seed, deal or leg, so the turns' random seeds are not "
            "the original ones: a bot that uses them may differ.",
            style="yellow",
        )
    return report(event_loop.run(run_again(record, seat, bot, port)))


def _seats(number: int, record: Record, seats: list[int] | None, bot: BotSpec | None) -> list[int]:
    from durak_cli.interactive.rerunning import OPEN_SEAT

    meant = names_meant(bot.name if bot else OPEN_SEAT, record.players)
    named = [n for n, name in enumerate(record.players) if name in meant]
    if not seats and len(named) == 1:
        return named
    if not seats or max(seats) >= len(record.players):
        listed = ", ".join(f"{n} ({one_line(name)})" for n, name in enumerate(record.players))
        raise typer.BadParameter(
            f"choose one of this game's seats: {listed}, in game {number}", param_hint="--seat"
        )
    return seats
