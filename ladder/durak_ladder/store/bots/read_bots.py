"""Reads standings, versions and what a version has done.

Reads what only the website shows: histories, think times and the head-to-head matrix.
"""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.names import name_key
from durak_ladder.ratings.fit import BASE_ELO, PRIOR_MARGIN
from durak_ladder.ratings.losses import pair_score
from durak_ladder.store import views
from durak_ladder.store.bots.versions import (
    ACTIVE,
    DESCRIBED,
    ON_THE_BOARDS,
    PROVEN,
    WITH_OWNERS,
    BotVersion,
)
from durak_ladder.store.db import rows
from durak_ladder.store.db.schema import (
    HOUSE,
    MAX_ID,
    MatchState,
    Status,
    bots,
    entries,
    ladder,
    matches,
    ratings,
    unrated,
    users,
    versions,
)
from durak_ladder.store.people.users import User
from durak_referee.errors import ArenaError
from durak_referee.result import Cause
from durak_rules.events import SEAT_COUNTS


class _OnBoard(NamedTuple):
    id: int
    name: str
    number: int
    owner: str
    status: Status
    elo: float
    margin: float
    games: int
    forfeits: int
    rank: int | None
    best_rank: int | None
    worst_rank: int | None


class _StoredRating(NamedTuple):
    version_id: int
    seats: int
    elo: float
    margin: float
    games: int
    forfeits: int


MINE, THEIRS = entries.alias("mine"), entries.alias("theirs")
# Hides the index, or SQLite would walk all of a board's matches to find one version's.
RATED_AT_SEATS = sa.and_(
    matches.c.state.concat("") == MatchState.FINISHED, matches.c.seats + 0 == sa.bindparam("seats")
)
_MET = (
    sa.select(bots.c.name, versions.c.number, sa.func.sum(matches.c.games))
    .add_columns(sa.func.sum(MINE.c.loss_twelfths), sa.func.sum(THEIRS.c.loss_twelfths))
    .select_from(MINE)
    .join(matches, matches.c.id == MINE.c.match_id)
    .join(THEIRS, (THEIRS.c.match_id == MINE.c.match_id) & (THEIRS.c.place != MINE.c.place))
    .join(versions, versions.c.id == THEIRS.c.version_id)
    .join(bots)
    .where(MINE.c.version_id == sa.bindparam("version"), RATED_AT_SEATS)
    .group_by(bots.c.name, versions.c.number)
)
# The stored fit may be a moment old. A version that has qualified since has no row yet, and one
# that has been benched or has come back since has lost its rank.
_STILL_RANKED = (versions.c.status == Status.QUALIFIED) & (
    ratings.c.fresh_after == versions.c.fresh_after
)
_RANK = sa.case((_STILL_RANKED, ratings.c.rank))
_ELO = sa.func.coalesce(ratings.c.elo, BASE_ELO)
_BOARD = (
    rows.select(
        _OnBoard,
        *(versions, bots, ratings),
        owner=users.c.name,
        elo=_ELO,
        margin=sa.func.coalesce(ratings.c.margin, PRIOR_MARGIN),
        games=sa.func.coalesce(ratings.c.games, 0),
        forfeits=sa.func.coalesce(ratings.c.forfeits, 0),
        rank=_RANK,
    )
    .select_from(WITH_OWNERS)
    .outerjoin(
        ratings,
        (ratings.c.version_id == versions.c.id) & (ratings.c.seats == sa.bindparam("seats")),
    )
    .where(ON_THE_BOARDS)
    .order_by(_RANK.nulls_last(), _ELO.desc(), bots.c.key)
)
_RATINGS = (
    rows.select(_StoredRating, ratings)
    .where(ratings.c.seats.in_([sa.literal_column(str(seats)) for seats in SEAT_COUNTS]))  # its key
    .where(ratings.c.version_id.in_(sa.bindparam("versions", expanding=True, type_=sa.Integer)))
    .order_by(ratings.c.seats)
)
_SIZES = sa.select(ladder.c.seats)
_PROVISIONAL_GAMES = sa.select(ladder.c.provisional_games)
_REFERENCES = sa.select(users.c.name).where(users.c.reference)
_DISABLED = sa.select(users.c.id).where(users.c.disabled)
_UNRATED = (
    sa.select(entries.c.version_id, matches.c.seats, matches.c.games, entries.c.forfeits)
    .join_from(matches, entries)
    .where(matches.c.id.in_(sa.select(unrated.c.match_id)))
    .where(matches.c.state.concat("") == MatchState.FINISHED)
)


def table_sizes(db: sa.Connection) -> list[int]:
    return list(db.execute(_SIZES).scalar_one())


def board_seats(db: sa.Connection, seats: int | None) -> int:
    if seats and seats not in SEAT_COUNTS:
        raise ArenaError(f"a table has 2, 3 or 4 seats, not {seats}")
    return seats or table_sizes(db)[0]


def side_of(version: BotVersion) -> int:
    """Versions of one side never meet. Each house or reference bot is a side of its own."""
    return version.owner_id if version.competes else -version.id


def standings(db: sa.Connection, seats: int | None) -> views.Standings:
    seats = board_seats(db, seats)
    board = list(_standings(db, seats))
    hosts = {HOUSE, *db.scalars(_REFERENCES)}
    sides = {
        (row.owner, row.owner in hosts and row.name) for row in board if row.status != "benched"
    }
    provisional_games = db.execute(_PROVISIONAL_GAMES).scalar_one()
    return views.Standings(seats, board, provisional_games, len(sides) < seats)


def _standings(db: sa.Connection, seats: int) -> Iterator[views.Standing]:
    board = rows.fetch(db, _OnBoard, _BOARD, seats=seats)
    more_games, more_forfeits = _unrated(db)
    ranked = sum(row.rank is not None for row in board)
    for place, row in enumerate(board, 1):
        games = row.games + more_games[row.id, seats]
        forfeits = row.forfeits + more_forfeits[row.id, seats]
        ranks: tuple[int | None, int | None, int | None] = None, None, None
        shown = "benched" if row.status == Status.BENCHED else "provisional"
        if row.rank and row.best_rank and row.worst_rank:
            # Counted here, so that those who have left since the fit leave no gaps.
            ranks, shown = (place, min(row.best_rank, place), min(row.worst_rank, ranked)), "ranked"
        yield views.Standing(
            *(*ranks, row.name, row.number, row.owner),
            *_interval(row.elo, row.margin),
            games=games,
            forfeit_rate=forfeits / max(1, games),
            status=shown,
        )


def _unrated(db: sa.Connection) -> tuple[Counter[tuple[int, int]], Counter[tuple[int, int]]]:
    """The games and forfeits since the stored fit, by version and table size."""
    games: Counter[tuple[int, int]] = Counter()
    forfeits: Counter[tuple[int, int]] = Counter()
    for version_id, seats, played, forfeited in db.execute(_UNRATED):
        games[version_id, seats] += played
        forfeits[version_id, seats] += forfeited
    return games, forfeits


def _interval(elo: float, margin: float) -> tuple[float, float, float]:
    return round(elo, 2), round(elo - margin, 2), round(elo + margin, 2)


def describe(
    db: sa.Connection, found: Sequence[BotVersion], viewer: User | None
) -> list[views.Version]:
    rated = defaultdict(list)
    more_games, more_forfeits = _unrated(db)
    for row in rows.fetch(db, _StoredRating, _RATINGS, versions=[version.id for version in found]):
        key = row.version_id, row.seats
        if games := row.games + more_games[key]:
            interval, forfeits = _interval(row.elo, row.margin), row.forfeits + more_forfeits[key]
            rated[row.version_id].append(views.Rating(row.seats, *interval, games, forfeits))
    disabled = set(db.scalars(_DISABLED))
    return [
        views.Version(
            *(version.name, version.number, version.owner, version.digest),
            state=_state(version, version.owner_id in disabled),
            reason=version.reason if viewer and viewer.id == version.owner_id else "",
            submitted=version.submitted,
            ratings=rated[version.id],
        )
        for version in found
    ]


def _state(version: BotVersion, owner_is_disabled: bool) -> str:
    if version.status in PROVEN and not version.current:
        return "retired"
    if owner_is_disabled and version.status != Status.FAILED:
        return "disabled"
    return "playing" if version.status == Status.QUALIFIED else version.status.value


def head_to_head(db: sa.Connection, version_id: int, seats: int) -> list[views.Opponent]:
    met = db.execute(_MET, {"version": version_id, "seats": seats}).all()
    opponents = [
        views.Opponent(name, number, games, pair_score(lost, won))
        for name, number, games, lost, won in met
    ]
    return sorted(opponents, key=lambda row: (row.score, row.name, row.version))


MOST_POINTS = 120


class _Played(NamedTuple):
    games: int
    finished: datetime
    elo: float | None
    margin: float | None
    causes: dict[str, int] | None
    think_median_ms: float
    think_worst_ms: float


_CAREER = (
    rows.select(_Played, matches, entries)
    .join_from(entries, matches)
    .where(entries.c.version_id == sa.bindparam("version"), RATED_AT_SEATS)
    .order_by(matches.c.finished)
)


class Point(NamedTuple):
    games: int
    moment: datetime
    elo: float
    margin: float


class Career(NamedTuple):
    """A version's rated matches at one table size."""

    history: list[Point]
    """Evenly thinned, down to the last point and `MOST_POINTS` others."""
    opponents: list[views.Opponent]
    causes: Counter[Cause]
    think_median_ms: float
    """The median of its matches' medians."""
    think_worst_ms: float


def career(db: sa.Connection, version_id: int, seats: int) -> Career:
    played = rows.fetch(db, _Played, _CAREER, version=version_id, seats=seats)
    history: list[Point] = []
    causes: Counter[Cause] = Counter()
    games = 0
    for match in played:
        games += match.games
        if match.elo is not None and match.margin is not None:  # else its fit is still to come
            history.append(Point(games, match.finished, match.elo, match.margin))
        if match.causes:
            causes.update({Cause(code): count for code, count in match.causes.items()})
    median = statistics.median([match.think_median_ms for match in played] or [0.0])
    worst = max((match.think_worst_ms for match in played), default=0.0)
    history[:-1] = history[: -1 : math.ceil(len(history) / MOST_POINTS) or 1]
    return Career(history, head_to_head(db, version_id, seats), causes, median, worst)


def matrix(
    db: sa.Connection, top: Sequence[views.Standing], seats: int
) -> list[list[tuple[float, int] | None]]:
    """Each bot's score against each other, with their games at one table."""
    keys = [name_key(row.name) for row in top]
    current = sa.select(bots.c.key, versions.c.id).join_from(versions, bots)
    found = db.execute(current.where(versions.c.current, bots.c.key.in_(keys)))
    ids = {key: version_id for key, version_id in found}  # noqa: C416
    mine, theirs = MINE, THEIRS
    met = db.execute(
        sa.select(mine.c.version_id, theirs.c.version_id, sa.func.sum(matches.c.games))
        .add_columns(sa.func.sum(mine.c.loss_twelfths), sa.func.sum(theirs.c.loss_twelfths))
        .select_from(mine)
        .join(theirs, (theirs.c.match_id == mine.c.match_id) & (theirs.c.place > mine.c.place))
        .join(matches, matches.c.id == theirs.c.match_id)
        .where(mine.c.version_id.in_(ids.values()), (theirs.c.version_id + 0).in_(ids.values()))
        .where(RATED_AT_SEATS)
        .group_by(mine.c.version_id, theirs.c.version_id),
        {"seats": seats},
    )
    cells = {}
    for first, second, games, lost, won in met:
        cells[first, second] = pair_score(lost, won), games
        cells[second, first] = pair_score(won, lost), games
    return [[cells.get((ids[row], ids[column])) for column in keys] for row in keys]


def versions_owned_by(db: sa.Connection, user: User, skip: int, count: int) -> Sequence[BotVersion]:
    """The active ones first, and then the newest."""
    owned = DESCRIBED.where(bots.c.owner_id == user.id, ~bots.c.removed)
    ordered = owned.order_by(ACTIVE.desc(), versions.c.id.desc())
    return rows.fetch(db, BotVersion, ordered.offset(min(skip, MAX_ID)).limit(count))
