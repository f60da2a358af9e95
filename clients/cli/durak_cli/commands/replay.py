"""`durak replay`."""

from collections.abc import Iterable
from itertools import islice, product
from pathlib import Path
from typing import Annotated

import typer

from durak_cli import options
from durak_cli.output.files import write_page
from durak_cli.output.terminal import counted, note, say
from durak_ladder.records.files import NumberedRecord, numbered_games
from durak_ladder.records.filter import GameFilter
from durak_referee.errors import ArenaError
from durak_rules.events import End

MOST_IN_A_PAGE = 100


def replay(
    file: options.RecordFile,
    game: Annotated[
        list[int] | None,
        typer.Option(min=1, metavar="N", help="Show this game, counted from 1. Repeated, each."),
    ] = None,
    seat: Annotated[
        list[int] | None,
        typer.Option(
            min=0, metavar="N", help="Show only what this seat knew, from 0. Repeated, each."
        ),
    ] = None,
    loser: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Games that this bot lost, alone or not. Repeated, any."),
    ] = None,
    ending: Annotated[
        list[End] | None,
        typer.Option(
            metavar="KIND", case_sensitive=False, help=f"One of {', '.join(End)}. Repeated, any."
        ),
    ] = None,
    bot: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Games that this bot played. Repeated, all of them."),
    ] = None,
    lost_both: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Mirrored deals that this bot lost from every seat. Repeated, any."
        ),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the replay viewer here instead.")
    ] = None,
) -> None:
    """List the games of a record file, or show one bout by bout."""
    from durak_cli.output.game_text import say_list

    wanted = GameFilter(loser or (), ending or (), bot or (), lost_both or ())
    if game and wanted != GameFilter():
        raise typer.BadParameter(
            "it counts the games of the whole file, so leave out the filters", param_hint="--game"
        )
    if seat and not game:
        raise typer.BadParameter("choose the game too, with --game N", param_hint="--seat")
    if seat and html:
        raise typer.BadParameter(
            "a page holds all hands, so leave out --html or --seat", param_hint="--seat"
        )

    if html:
        _write_page(html, file, numbered_games(file, game) if game else wanted.games(file))
    elif game:
        _say_games(numbered_games(file, game), list(dict.fromkeys(seat or ())))
    elif count := say_list(wanted.games(file)):
        note(f"{counted(count, 'game')}. Show one with --game N.")
    elif lost_both:
        note("No game matches. --lost-both finds only deals that were played from every seat.")
    else:
        note("No game matches.")


def _say_games(games: list[NumberedRecord], seats: list[int]) -> None:
    from durak_cli.output.game_text import say_game

    for number, record in games:
        if any(seat >= len(record.players) for seat in seats):
            raise typer.BadParameter(
                f"game {number} has seats 0 to {len(record.players) - 1}", param_hint="--seat"
            )
    viewers: list[int | None] = [*seats] or [None]
    for place, ((number, record), viewer) in enumerate(product(games, viewers)):
        if place:
            say()
        say_game(number, record, viewer)


def _write_page(html: Path, file: Path, chosen: Iterable[NumberedRecord]) -> None:
    from durak_ladder.web.standalone import replay_page

    games = list(islice(chosen, MOST_IN_A_PAGE + 1))
    if not games:
        raise ArenaError(f"no game matches, so {html} was not written: use fewer filters")
    if len(games) > MOST_IN_A_PAGE:
        note(f"A page holds the first {MOST_IN_A_PAGE} games. Choose another with --game.")
        games.pop()
    write_page(html, replay_page(file.name, games))
    say(f"{html} shows {counted(len(games), 'game')}.")
