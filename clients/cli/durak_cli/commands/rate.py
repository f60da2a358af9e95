"""`durak rate`."""

import math
import sys
from array import array
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from durak_cli import numerics, options
from durak_cli.standings import say_standings, standings_json, warn_of_groups
from durak_cli.terminal import note, say_json
from durak_ladder.ratings.results import Game, Results
from durak_ladder.record_files import read_lines
from durak_referee.errors import ArenaError
from durak_rules import Card
from durak_rules.records import RecordError, parse_result, player_name

# A fit needs memory for every pair of names, and time for every pair in each deal.
MAX_NAMES = 1000
MAX_NAMES_IN_DEAL = 100
MOST_COUNTED = 10_000


def rate(
    file: options.RecordFile,
    anchor: Annotated[
        str | None, typer.Option(metavar="NAME=ELO", help="Fix this bot's rating.")
    ] = None,
    no_prior: Annotated[
        bool, typer.Option("--no-prior", help="Plain maximum likelihood, without the weak prior.")
    ] = False,
    seats: Annotated[
        int | None,
        typer.Option(
            min=2, max=4, metavar="N", help="The table size to rate, if there are several."
        ),
    ] = None,
    json: options.Json = False,
) -> None:
    """Compute Elo standings from a record file."""
    fixed = _parse_anchor(anchor) if anchor is not None else None
    numerics.use_one_thread()
    with suppress(MemoryError):  # frees what was read, which leaves room to say so
        return _rate(file, fixed, not no_prior, seats, json)
    # Not an ArenaError: the library that prints those may be too much to load.
    sys.exit("Error: there is not enough memory to rate these games: allow more, or rate fewer")


def _rate(
    file: Path, anchor: tuple[str, float] | None, prior: bool, seats: int | None, json: bool
) -> None:
    from durak_ladder.ratings.fit import RatingError, fit

    boards = _read_boards(file)
    if seats is None:
        seats = min(boards)
        if len(boards) > 1:
            sizes = ", ".join(map(str, sorted(boards)))
            note(f"The games have {sizes} seats. This is the board for {seats}: see --seats.")
    if seats not in boards:
        raise ArenaError(f"{file} has no games with {seats} seats: try --seats {min(boards)}")
    try:
        ratings = fit(boards[seats], anchor, prior)
    except RatingError as error:
        raise ArenaError(str(error)) from None
    if json:
        say_json({"standings": standings_json(ratings), "seats": seats, "groups": ratings.groups})
    else:
        say_standings(ratings)
    warn_of_groups(ratings)


def _parse_anchor(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        if name.strip() and math.isfinite(elo := float(number)):
            return player_name(name), elo
    except ValueError:
        pass
    raise typer.BadParameter("write it as NAME=ELO, such as greedy=1500", param_hint="--anchor")


def _read_boards(file: Path) -> dict[int, Results]:
    boards: defaultdict[int, Results] = defaultdict(Results)
    numbers: dict[str, int] = {}
    # A deck's games can be anywhere in the file, so they wait here. A seat is packed as twice its
    # bot's number, plus one if it lost.
    by_deck: defaultdict[bytes, array[int]] = defaultdict(lambda: array("H"))
    # Most files repeat a few results, which are quicker to count than to add one by one.
    counted: Counter[Game] = Counter()

    def add_counted() -> None:
        for game, count in counted.items():
            boards[len(game[0])].add_deal([game], count)
        counted.clear()

    def parse(line: str) -> tuple[tuple[str, ...], tuple[int, ...], tuple[Card, ...] | None]:
        game = parse_result(line)
        for name in game[0]:
            numbers.setdefault(name, len(numbers))
        if len(numbers) > MAX_NAMES:
            raise RecordError(
                f"over the limit of {MAX_NAMES:,} different names: "
                "give each bot the same name in all its games"
            )
        return game

    for players, losers, deck in read_lines(file, parse):
        if deck:
            packed = (2 * numbers[name] + (seat in losers) for seat, name in enumerate(players))
            by_deck[bytes([len(players), *deck])].extend(packed)
        else:
            counted[players, losers] += 1
            if len(counted) > MOST_COUNTED:
                add_counted()
    add_counted()
    names = list(numbers)
    while by_deck:
        (seats, *_), seated = by_deck.popitem()
        if len({seat // 2 for seat in seated}) > MAX_NAMES_IN_DEAL:
            raise ArenaError(
                f"{file}: one deck is over the limit of {MAX_NAMES_IN_DEAL} different names: "
                'leave out "deck" to rate each game as a deal of its own'
            )
        tables = (seated[start : start + seats] for start in range(0, len(seated), seats))
        boards[seats].add_deal([_unpacked(table, names) for table in tables])
    return boards


def _unpacked(table: "array[int]", names: list[str]) -> Game:
    return [names[seat // 2] for seat in table], [n for n, seat in enumerate(table) if seat % 2]
