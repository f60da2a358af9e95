"""`durak analyse`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from durak_cli import options
from durak_cli.output.terminal import Progress
from durak_ladder.analysis.proofs import FILE_NODES, GAME_NODES
from durak_ladder.records.files import NumberedRecord, numbered_games
from durak_ladder.records.filter import GameFilter
from durak_ladder.store.names import names_meant

if TYPE_CHECKING:
    from durak_ladder.analysis.review import Review

MOST_NODES = 50_000_000
ESTIMATED_GAMES = 100


def analyse(
    file: options.RecordFile,
    game: Annotated[
        list[int] | None,
        typer.Option(min=1, metavar="N", help="Show this game's mistakes, from 1. Repeated, each."),
    ] = None,
    move: Annotated[
        list[int] | None,
        typer.Option(min=1, metavar="N", help="With --game: only this move. Repeated, each."),
    ] = None,
    bot: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this bot's mistakes. Repeated, each."),
    ] = None,
    estimate: Annotated[
        int,
        typer.Option(
            min=0, metavar="N", help="Estimate in each bot's first N games. 0 only proves."
        ),
    ] = ESTIMATED_GAMES,
    nodes: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=MOST_NODES,
            metavar="N",
            help=f"For each endgame. Unset, {FILE_NODES:,}, or {GAME_NODES:,} with --game.",
        ),
    ] = None,
    json: options.Json = False,
) -> None:
    """Find the mistakes in recorded games, and sum up each bot's habits."""
    from durak_cli.output.analysis import Summary, say_review

    if move and not game:
        raise typer.BadParameter("choose the game too, with --game N", param_hint="--move")
    if nodes is None:
        nodes = GAME_NODES if game else FILE_NODES
    games: Iterable[NumberedRecord]
    if game:
        games = numbered_games(file, game)
        _check_choices(games, move or [], bot or [])
    else:
        games = GameFilter(any_of=bot or ()).games(file)
    summary, progress = Summary(keeps_mistakes=json), Progress(None, "games")
    shown = []
    with progress.shown():
        for review, seats in _reviews(games, bot, estimate, nodes):
            summary.add(wanted := _narrowed(review, seats, move), seats)
            if game:
                shown.append(wanted)
            progress.advance(1)
    if json:
        summary.say_json()
    elif game:
        for place, review in enumerate(shown):
            say_review(review, file, is_first=not place)
    else:
        summary.say(file, nodes, GAME_NODES)


def _reviews(
    games: Iterable[NumberedRecord], bots: list[str] | None, estimate: int, nodes: int
) -> Iterator[tuple["Review", list[int]]]:
    """Each with the seats that were asked about."""
    from durak_ladder.analysis.review import review

    played: defaultdict[str, int] = defaultdict(int)
    for number, record in games:
        names = record.players
        meant = {name for typed in bots for name in names_meant(typed, names)} if bots else names
        seats = [seat for seat, name in enumerate(names) if name in meant]
        estimated = [seat for seat in seats if played[names[seat]] < estimate]
        for seat in seats:
            played[names[seat]] += 1
        yield review(number, record, nodes, estimated), seats


def _narrowed(review: "Review", seats: list[int], moves: list[int] | None) -> "Review":
    theirs = [mistake for mistake in review.mistakes if mistake.seat in seats]
    return review._replace(mistakes=[m for m in theirs if not moves or m.move in moves])


def _check_choices(games: list[NumberedRecord], moves: list[int], bots: list[str]) -> None:
    for number, record in games:
        if max(moves, default=0) > len(record.moves):
            raise typer.BadParameter(
                f"game {number} has {len(record.moves)} moves", param_hint="--move"
            )
    names = {name for _, record in games for name in record.players}
    for typed in bots:
        if not names_meant(typed, names):
            raise typer.BadParameter(f"{typed!r} is not among {sorted(names)}", param_hint="--bot")
