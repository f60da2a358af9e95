"""`durak replay`."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from durak_cli import options
from durak_cli.game_filter import Game, GameFilter
from durak_cli.terminal import counted, note, say
from durak_ladder.record_files import game_in, write_text
from durak_referee.errors import ArenaError
from durak_rules.events import End
from durak_rules.records import player_name

MOST_IN_A_PAGE = 100


def replay(
    file: options.RecordFile,
    game: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Show one game, counted from 1.")
    ] = None,
    seat: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Show only what this seat knew, counted from 0."),
    ] = None,
    loser: Annotated[
        str | None, typer.Option(metavar="NAME", help="Games that this bot lost, alone or not.")
    ] = None,
    ending: Annotated[
        End | None,
        typer.Option(metavar="KIND", case_sensitive=False, help=f"One of {', '.join(End)}."),
    ] = None,
    bot: Annotated[
        str | None, typer.Option(metavar="NAME", help="Games that this bot played.")
    ] = None,
    lost_both: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Mirrored deals that this bot lost from every seat."),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the replay viewer here instead.")
    ] = None,
) -> None:
    """List the games of a record file, or show one bout by bout."""
    from durak_cli.game_text import say_game, say_list

    wanted = GameFilter(_name(loser), ending, _name(bot), _name(lost_both))
    if game and wanted != GameFilter():
        raise typer.BadParameter(
            "it counts the games of the whole file, so leave out the filters", param_hint="--game"
        )
    if seat is not None and not game:
        raise typer.BadParameter("choose the game too, with --game N", param_hint="--seat")
    if seat is not None and html:
        raise typer.BadParameter(
            "a page holds all hands, so leave out --html or --seat", param_hint="--seat"
        )

    if html:
        _write_page(html, file, [(game, game_in(file, game))] if game else wanted.games(file))
    elif game:
        record = game_in(file, game)
        if seat is not None and seat >= len(record.players):
            raise typer.BadParameter(
                f"game {game} has seats 0 to {len(record.players) - 1}", param_hint="--seat"
            )
        say_game(game, record, seat)
    elif count := say_list(wanted.games(file)):
        note(f"{counted(count, 'game')}. Show one with --game N.")
    elif lost_both:
        note("No game matches. --lost-both finds only deals that were played from every seat.")
    else:
        note("No game matches.")


def _name(text: str | None) -> str | None:
    return None if text is None else player_name(text)


def _write_page(html: Path, file: Path, chosen: Iterable[Game]) -> None:
    from durak_ladder.web.standalone import replay_page

    games = list(islice(chosen, MOST_IN_A_PAGE + 1))
    if not games:
        raise ArenaError(f"no game matches, so {html} was not written: use fewer filters")
    if len(games) > MOST_IN_A_PAGE:
        note(f"A page holds the first {MOST_IN_A_PAGE} games. Choose another with --game.")
        games.pop()
    write_text(html, replay_page(file.name, games), source=file)
    say(f"{html} shows {counted(len(games), 'game')}.")
