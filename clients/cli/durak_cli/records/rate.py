"""`durak rate`."""

import math
import sys
from array import array
from collections import Counter, defaultdict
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
from durak_ladder.ratings.legs import Legs
from durak_ladder.ratings.results import GameResult, Results
from durak_ladder.records.files import read_lines
from durak_referee.errors import ArenaError
from durak_referee.text import one_line
from durak_rules.records import RecordError, Result, parse_result, player_name

# A fit needs memory for every pair of names, and time for every pair in each deal.
MAX_NAMES = 1000
MAX_NAMES_IN_DEAL = 100
MOST_COUNTED = 10_000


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
    use_one_thread()
    with suppress(MemoryError):  # frees what was read, which leaves room to say so
        return _rate(file, anchors, not no_prior, sizes, json)
    # Not an ArenaError: the library that prints those may be too much to load.
    sys.exit("Error: there is not enough memory to rate these games: allow more, or rate fewer")


def _rate(
    file: Path, anchors: list[tuple[str, float]], prior: bool, sizes: dict[str, int], json: bool
) -> None:
    from durak_ladder.ratings.fit import RatingError, fit

    boards, legs = _read_boards(file)
    for seats in titled(sizes):
        if not seats:
            seats = min(boards)
            if len(boards) > 1:
                listed = ", ".join(map(str, sorted(boards)))
                note(f"The games have {listed} seats. This is the board for {seats}: see --seats.")
        if seats not in boards:
            raise ArenaError(f"{file} has no games with {seats} seats: try --seats {min(boards)}")
        fixed = [(_anchored_bot(name, boards[seats].numbers), elo) for name, elo in anchors]
        try:
            ratings = fit(boards[seats], *fixed, prior=prior)
        except RatingError as error:
            raise ArenaError(str(error)) from None
        if json:
            rows = standings_json(ratings)
            say_json({"standings": rows, "seats": seats, "groups": ratings.groups})
        else:
            say_standings(ratings)
        warn_of_groups(ratings)
        if incomplete := legs[seats].count_incomplete_deals():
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
    """The fit refuses a name that means nobody."""
    found = names_meant(typed, names) or [typed]
    if len(found) > 1:
        listed = ", ".join(map(one_line, found))
        raise ArenaError(f"the anchor {typed!r} fits several bots. Choose one of: {listed}")
    return found[0]


def _read_boards(file: Path) -> tuple[dict[int, Results], dict[int, Legs]]:
    boards: defaultdict[int, Results] = defaultdict(Results)
    legs: defaultdict[int, Legs] = defaultdict(Legs)
    numbers: dict[str, int] = {}
    # A deck's games can be anywhere in the file, so they wait here. A seat is packed as twice its
    # bot's number, plus one if it lost.
    by_deck: defaultdict[bytes, array[int]] = defaultdict(lambda: array("H"))
    # Most files repeat a few results, which are quicker to count than to add one by one.
    counted: Counter[GameResult] = Counter()

    def add_counted() -> None:
        for game, count in counted.items():
            boards[len(game[0])].add_deal([game], count)
        counted.clear()

    def parse(line: str) -> Result:
        game = parse_result(line)
        for name in game[0]:
            numbers.setdefault(name, len(numbers))
        if len(numbers) > MAX_NAMES:
            raise RecordError(
                f"over the limit of {MAX_NAMES:,} different names: "
                "give each bot the same name in all its games"
            )
        return game

    for players, losers, deck, origin, forfeiter, part, match in read_lines(file, parse):
        if origin:
            legs[len(players)].add(players, origin)
            boards[len(players)].parts.add_local_game(players, forfeiter, origin, part)
        elif match:
            boards[len(players)].parts.add_ladder_game(players, forfeiter, match)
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
    return boards, legs


def _unpacked(table: "array[int]", names: list[str]) -> GameResult:
    return [names[seat // 2] for seat in table], [n for n, seat in enumerate(table) if seat % 2]
