"""`durak replay`."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from durak_cli import options
from durak_cli.terminal import counted, note, say
from durak_ladder.record_files import game_in, games_in, write_text

MOST_IN_A_PAGE = 100


def replay(
    file: options.RecordFile,
    html: Annotated[Path, typer.Option(metavar="FILE", help="Write the replay viewer here.")],
    game: Annotated[int | None, typer.Option(min=1, metavar="N", help="One game, from 1.")] = None,
) -> None:
    """Look through the games of a record file."""
    from durak_ladder.web.standalone import replay_page

    games = (
        [(game, game_in(file, game))] if game else list(islice(games_in(file), MOST_IN_A_PAGE + 1))
    )
    if len(games) > MOST_IN_A_PAGE:
        note(f"A page holds the first {MOST_IN_A_PAGE} games. Choose another with --game.")
    write_text(html, replay_page(file.name, games[:MOST_IN_A_PAGE]), source=file)
    say(f"{html} shows {counted(len(games[:MOST_IN_A_PAGE]), 'game')}.")
