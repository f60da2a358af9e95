"""The command `durak rate`, which prints standings for the games of a record file."""

import math
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from durak_cli import options
from durak_cli.options import table_sizes
from durak_cli.output.standings import say_standings, standings_json, warn_of_groups
from durak_cli.output.terminal import counted, note, say_json, titled
from durak_ladder.names import names_meant
from durak_ladder.ratings import use_one_thread
from durak_ladder.ratings.sums.record_file import RecordSums
from durak_ladder.records.files import line_error, lines_of
from durak_referee.errors import ArenaError
from durak_referee.text import one_line
from durak_rules.records import RecordError, parse_result, player_name

use_one_thread()  # This must run before the fit imports numpy.
from durak_ladder.ratings.fit import fit  # noqa: E402


def rate(
    file: options.RecordFile,
    anchor: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=ELO", help="Fix this bot's rating. Repeat it to fix several."),
    ] = None,
    no_prior: Annotated[
        bool, typer.Option("--no-prior", help="Plain maximum likelihood, without the weak prior.")
    ] = False,
    seats: Annotated[
        list[int] | None,
        typer.Option(
            min=2, max=4, metavar="N", help="The table size to rate. Repeat it for several boards."
        ),
    ] = None,
    json: options.Json = False,
) -> None:
    """Compute Elo standings from a record file."""
    anchors, sizes = [_parse_anchor(text) for text in anchor or ()], table_sizes(seats, json)
    with suppress(MemoryError):  # Leaving this block frees the games, and makes room for a message.
        return _rate(file, anchors, not no_prior, sizes, json)
    # This is no ArenaError, because the library that prints those may be too large to load.
    sys.exit("Error: there is not enough memory to rate these games: allow more, or rate fewer")


def _rate(
    file: Path, anchors: list[tuple[str, float]], prior: bool, sizes: dict[str, int], json: bool
) -> None:
    sums = RecordSums()
    for number, line in lines_of(file):
        try:
            sums.add(parse_result(line))
        except RecordError as error:
            raise line_error(file, number, error) from None
    boards = sums.finish()
    for seats in titled(sizes):
        if not seats:
            seats = min(boards)
            if len(boards) > 1:
                listed = ", ".join(map(str, sorted(boards)))
                note(f"The games have {listed} seats. This is the board for {seats}: see --seats.")
        if seats not in boards:
            raise ArenaError(f"{file} has no games with {seats} seats: try --seats {min(boards)}")
        fixed = [(_anchored_bot(name, boards[seats].numbers), elo) for name, elo in anchors]
        ratings = fit(boards[seats], *fixed, prior=prior)
        if json:
            rows = standings_json(ratings)
            say_json({"standings": rows, "seats": seats, "groups": ratings.groups})
        else:
            say_standings(ratings)
        warn_of_groups(ratings)
        if incomplete := sums.legs[seats].count_incomplete_deals():
            note(
                f"Not played from every seat: {counted(incomplete, 'mirrored deal')}, as when a "
                "run is stopped. Those games are rated too, but their luck does not cancel out.",
                style="yellow",
            )


def _parse_anchor(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        if name.strip() and math.isfinite(elo := float(number)):
            return player_name(name), elo
    except ValueError:
        pass
    raise typer.BadParameter("write it as NAME=ELO, such as greedy=1500", param_hint="--anchor")


def _anchored_bot(typed: str, names: Iterable[str]) -> str:
    """Returns the bot that a typed name means, or the name itself, which the fit then refuses."""
    found = names_meant(typed, names) or [typed]
    if len(found) > 1:
        listed = ", ".join(map(one_line, found))
        raise ArenaError(f"the anchor {typed!r} fits several bots. Choose one of: {listed}")
    return found[0]
