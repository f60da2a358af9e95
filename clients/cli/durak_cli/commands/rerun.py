"""`durak rerun`."""

from typing import TYPE_CHECKING, Annotated

import typer

from durak_cli import options
from durak_cli.output.terminal import note, titled
from durak_cli.runs.field import open_players
from durak_ladder.records.files import numbered_games
from durak_ladder.store.names import names_meant
from durak_referee.bots.naming import is_variant
from durak_referee.spec import BotSpec
from durak_referee.text import one_line
from durak_rules.records import Record

if TYPE_CHECKING:
    from durak_ladder.records.rerun import Question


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
    move: Annotated[
        list[int] | None,
        typer.Option(min=1, metavar="N", help="Ask only this move, from 1. Repeated, each."),
    ] = None,
    every: Annotated[
        bool, typer.Option("--all", help="List every difference, and not just the first.")
    ] = False,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for a bot that you start, as in a debugger.")
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, metavar="N", help="With --wait. Unset, 50051 or else any free port."
        ),
    ] = None,
    no_sandbox: options.TrustBots = False,
) -> None:
    """Give a bot the turns of one seat in a recorded game, and find the moves that differ."""
    from durak_ladder.records.rerun import Question

    if move and every:
        raise typer.BadParameter("--move asks one turn, and --all every turn: give one of them")
    if wait == (bot is not None):
        raise typer.BadParameter("give either a BOT, or --wait to start one by hand")
    if port is not None and not wait:
        raise typer.BadParameter("--port is for a bot that you start by hand: add --wait")
    games = numbered_games(file, game or [1])
    with open_players([] if bot is None else [bot], no_sandbox) as found:
        spec = found[0] if found else None
        chosen: dict[str, Question] = {}
        for number, record in games:
            if move:
                for asked in move:
                    place = _seat_at(asked, number, record, seat)
                    chosen[f"Game {number}, move {asked}"] = Question(number, record, place, asked)
            else:
                for place in _seats(number, record, seat, spec):
                    question = Question(number, record, place, past_differences=every)
                    chosen[f"Game {number}, seat {place}"] = question
        agreed = [_rerun(question, spec, port) for question in titled(chosen)]
    if not all(agreed):
        raise typer.Exit(1)


def _rerun(question: "Question", bot: BotSpec | None, port: int | None) -> bool:
    from durak_cli.interactive import event_loop
    from durak_cli.interactive.rerunning import report, run_again
    from durak_ladder.records.rerun import has_turn_seeds

    number, record, seat, *_ = question
    name = one_line(record.players[seat])
    note(f"Game {number}, seat {seat} ({name}). Clocks are off, and Ctrl-C stops.")
    if not has_turn_seeds(record):
        note(
            "The record lacks its seed, deal or leg, so the turns' random seeds are not "
            "the original ones: a bot that uses them may differ.",
            style="yellow",
        )
    return report(event_loop.run(run_again(question, bot, port)))


def _seat_at(move: int, number: int, record: Record, seats: list[int] | None) -> int:
    from durak_ladder.records.rerun import seats_asked

    asked = seats_asked(record)
    if move > len(asked):
        raise typer.BadParameter(f"game {number} has {len(asked)} turns", param_hint="--move")
    if seats and asked[move - 1] not in seats:
        raise typer.BadParameter(
            f"move {move} of game {number} is seat {asked[move - 1]}'s: leave out --seat",
            param_hint="--move",
        )
    return asked[move - 1]


def _seats(number: int, record: Record, seats: list[int] | None, bot: BotSpec | None) -> list[int]:
    from durak_cli.interactive.rerunning import OPEN_SEAT

    variants = [name for name in record.players if bot and is_variant(name, bot)]
    meant = variants or names_meant(bot.name if bot else OPEN_SEAT, record.players)
    named = [n for n, name in enumerate(record.players) if name in meant]
    if not seats and len(named) == 1:
        return named
    if not seats or max(seats) >= len(record.players):
        listed = ", ".join(f"{n} ({one_line(name)})" for n, name in enumerate(record.players))
        raise typer.BadParameter(
            f"choose one of this game's seats: {listed}, in game {number}", param_hint="--seat"
        )
    return seats
