"""`durak rate`."""

import math
from collections import Counter, defaultdict
from pathlib import Path
from typing import Annotated

import typer

from durak_cli import options
from durak_cli.standings import say_standings, standings_json, warn_of_groups
from durak_cli.terminal import note, say_json
from durak_ladder.ratings.results import Results
from durak_ladder.record_files import read_lines
from durak_referee.errors import ArenaError
from durak_rules import Card
from durak_rules.records import RecordError, parse_result, player_name

Result = tuple[tuple[str, ...], tuple[int, ...]]

# A fit needs memory for every pair of names, and so does each kind of deal.
MAX_NAMES = 1000
MAX_NAMES_IN_DEAL = 100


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
    from durak_ladder.ratings.fit import RatingError, fit

    fixed = _parse_anchor(anchor) if anchor is not None else None
    boards = _read_boards(file)
    if seats is None:
        seats = min(boards)
        if len(boards) > 1:
            sizes = ", ".join(map(str, sorted(boards)))
            note(f"The games have {sizes} seats. This is the board for {seats}: see --seats.")
    if seats not in boards:
        raise ArenaError(f"{file} has no games with {seats} seats: try --seats {min(boards)}")
    try:
        ratings = fit(boards[seats], fixed, prior=not no_prior)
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
    results: dict[Result, Result] = {}  # one copy of each, as a large file repeats a few
    by_deck: defaultdict[tuple[int, bytes], list[Result]] = defaultdict(list)
    deals: Counter[tuple[Result, ...]] = Counter()
    names: set[str] = set()

    def parse(line: str) -> tuple[tuple[str, ...], tuple[int, ...], tuple[Card, ...] | None]:
        game = parse_result(line)
        names.update(game[0])
        if len(names) > MAX_NAMES:
            raise RecordError(
                f"over the limit of {MAX_NAMES:,} different names: "
                "give each bot the same name in all its games"
            )
        return game

    for players, losers, deck in read_lines(file, parse):
        result = results.setdefault((players, losers), (players, losers))
        if deck:
            by_deck[len(players), bytes(deck)].append(result)
        else:
            deals[(result,)] += 1
    deals.update(map(tuple, by_deck.values()))
    boards: defaultdict[int, Results] = defaultdict(Results)
    for games, count in deals.items():
        if len({name for players, _ in games for name in players}) > MAX_NAMES_IN_DEAL:
            raise ArenaError(
                f"{file}: one deck is over the limit of {MAX_NAMES_IN_DEAL} different names: "
                'leave out "deck" to rate each game as a deal of its own'
            )
        boards[len(games[0][0])].add_deal(games, count)
    return boards
