"""Reads the standings, and each version's ratings, opponents and history."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.names import name_key
from durak_ladder.ratings.fit import BASE_ELO, PRIOR_MARGIN
from durak_ladder.ratings.sums.losses import pair_score
from durak_ladder.store import public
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
    BY_END,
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

MOST_POINTS = 120


class _BoardRow(NamedTuple):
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


class _CareerRow(NamedTuple):
    games: int
    finished: datetime
    elo: float | None
    margin: float | None
    causes: dict[str, int] | None
    think_median_ms: float
    think_worst_ms: float


class RatingPoint(NamedTuple):
    games: int
    moment: datetime
    elo: float
    margin: float


class Career(NamedTuple):
    """A career sums up a version's rated matches at one table size."""

    history: list[RatingPoint]
    """The history is thinned evenly, to its last point and at most `MOST_POINTS` others."""
    opponents: list[public.Opponent]
    causes: Counter[Cause]
    think_median_ms: float
    """This is the median of the matches' medians."""
    think_worst_ms: float


_MINE, _THEIRS = entries.alias("mine"), entries.alias("theirs")
# `|| ''` and `+ 0` hide an index, or SQLite would walk a whole board to find one version's matches.
_RATED_AT_SEATS = sa.and_(
    matches.c.state.concat("") == MatchState.FINISHED, matches.c.seats + 0 == sa.bindparam("seats")
)
_GAMES_AND_LOSSES = [
    sa.func.sum(c) for c in (matches.c.games, _MINE.c.loss_twelfths, _THEIRS.c.loss_twelfths)
]
_OPPONENTS = (
    sa.select(bots.c.name, versions.c.number, *_GAMES_AND_LOSSES)
    .select_from(_MINE)
    .join(matches, matches.c.id == _MINE.c.match_id)
    .join(_THEIRS, (_THEIRS.c.match_id == _MINE.c.match_id) & (_THEIRS.c.place != _MINE.c.place))
    .join(versions, versions.c.id == _THEIRS.c.version_id)
    .join(bots)
    .where(_MINE.c.version_id == sa.bindparam("version"), _RATED_AT_SEATS)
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
        _BoardRow,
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
# Naming every table size lets the database use the primary key, which starts with `seats`.
_RATINGS = (
    rows.select(_StoredRating, ratings)
    .where(ratings.c.seats.in_([sa.literal_column(str(seats)) for seats in SEAT_COUNTS]))
    .where(ratings.c.version_id.in_(sa.bindparam("versions", expanding=True, type_=sa.Integer)))
    .order_by(ratings.c.seats)
)
_CAREER = (
    rows.select(_CareerRow, matches, entries)
    .join_from(entries, matches)
    .where(entries.c.version_id == sa.bindparam("version"), _RATED_AT_SEATS)
    .order_by(*BY_END)
)
_TABLE_SIZES = sa.select(ladder.c.seats)
_PROVISIONAL_GAMES = sa.select(ladder.c.provisional_games)
_REFERENCES = sa.select(users.c.name).where(users.c.reference)
_DISABLED = sa.select(users.c.id).where(users.c.disabled)
_UNRATED = (
    sa.select(entries.c.version_id, matches.c.seats, matches.c.games, entries.c.forfeits)
    .join_from(matches, entries)
    .where(matches.c.id.in_(sa.select(unrated.c.match_id)))
    .where(matches.c.state.concat("") == MatchState.FINISHED)
)


def board_seats(db: sa.Connection, seats: int | None) -> int:
    if seats and seats not in SEAT_COUNTS:
        raise ArenaError(f"a table has 2, 3 or 4 seats, not {seats}")
    return seats or int(db.execute(_TABLE_SIZES).scalar_one()[0])


def side_of(version: BotVersion) -> int:
    """Versions of one side never meet. A side is an owner, or a single house or reference bot."""
    return version.owner_id if version.competes else -version.id


def standings(db: sa.Connection, seats: int | None) -> public.Standings:
    seats = board_seats(db, seats)
    board = list(_standings(db, seats))
    organisers = {HOUSE, *db.scalars(_REFERENCES)}
    playing = [row for row in board if row.status != "benched"]
    sides = {(row.owner, row.owner in organisers and row.name) for row in playing}
    provisional_games = db.execute(_PROVISIONAL_GAMES).scalar_one()
    return public.Standings(seats, board, provisional_games, len(sides) < seats)


def _standings(db: sa.Connection, seats: int) -> Iterator[public.Standing]:
    board = rows.fetch(db, _BoardRow, _BOARD, seats=seats)
    more_games, more_forfeits = _unrated(db)
    ranked = sum(row.rank is not None for row in board)
    for place, row in enumerate(board, 1):
        games = row.games + more_games[row.id, seats]
        forfeits = row.forfeits + more_forfeits[row.id, seats]
        ranks: tuple[int | None, int | None, int | None] = None, None, None
        status = "benched" if row.status == Status.BENCHED else "provisional"
        if row.rank and row.best_rank and row.worst_rank:
            # Count the places anew, so that versions which left after the fit leave no gaps.
            ranks = place, min(row.best_rank, place), min(row.worst_rank, ranked)
            status = "ranked"
        yield public.Standing(
            *(*ranks, row.name, row.number, row.owner),
            *_interval(row.elo, row.margin),
            games=games,
            forfeit_rate=forfeits / max(1, games),
            status=status,
        )


def _unrated(db: sa.Connection) -> tuple[Counter[tuple[int, int]], Counter[tuple[int, int]]]:
    """Counts the games and forfeits since the stored fit, by version and table size."""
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
) -> list[public.Version]:
    """Returns versions as the public sees them. Only an owner or staff get a reason or a note."""
    rated = defaultdict(list)
    more_games, more_forfeits = _unrated(db)
    for row in rows.fetch(db, _StoredRating, _RATINGS, versions=[version.id for version in found]):
        key = row.version_id, row.seats
        if games := row.games + more_games[key]:
            interval, forfeits = _interval(row.elo, row.margin), row.forfeits + more_forfeits[key]
            rated[row.version_id].append(public.Rating(row.seats, *interval, games, forfeits))
    disabled = set(db.scalars(_DISABLED))
    return [
        public.Version(
            *(version.name, version.number, version.owner, version.digest),
            state=_state(version, version.owner_id in disabled),
            reason=version.reason if viewer and viewer.may_read(version.owner_id) else "",
            submitted=version.submitted,
            ratings=rated[version.id],
            note=version.note if viewer and viewer.may_read(version.owner_id) else "",
        )
        for version in found
    ]


def _state(version: BotVersion, owner_is_disabled: bool) -> str:
    if version.status in PROVEN and not version.current:
        return "retired"
    if owner_is_disabled and version.status != Status.FAILED:
        return "disabled"
    return "playing" if version.status == Status.QUALIFIED else version.status.value


def head_to_head(db: sa.Connection, version_id: int, seats: int) -> list[public.Opponent]:
    met = db.execute(_OPPONENTS, {"version": version_id, "seats": seats}).all()
    opponents = []
    for name, number, games, lost, won in met:
        score = pair_score(lost, won)
        shown = (0.5, True) if score is None else (score, False)
        opponents.append(public.Opponent(name, number, games, *shown))
    return sorted(opponents, key=lambda row: (row.score, row.name, row.version))


def career(db: sa.Connection, version_id: int, seats: int) -> Career:
    played = rows.fetch(db, _CareerRow, _CAREER, version=version_id, seats=seats)
    history: list[RatingPoint] = []
    causes: Counter[Cause] = Counter()
    games = 0
    for match in played:
        games += match.games
        # A match has no point while its fit is to come, or if one fit took in a later match too.
        if match.elo is not None and match.margin is not None:
            history.append(RatingPoint(games, match.finished, match.elo, match.margin))
        if match.causes:
            causes.update({Cause(code): count for code, count in match.causes.items()})
    median = statistics.median([match.think_median_ms for match in played] or [0.0])
    worst = max((match.think_worst_ms for match in played), default=0.0)
    history[:-1] = history[: -1 : math.ceil(len(history) / MOST_POINTS) or 1]
    return Career(history, head_to_head(db, version_id, seats), causes, median, worst)


def matrix(
    db: sa.Connection, top: Sequence[public.Standing], seats: int
) -> list[list[tuple[float | None, int] | None]]:
    """Returns each bot's score against each other bot, and the number of their games together."""
    keys = [name_key(row.name) for row in top]
    current = sa.select(bots.c.key, versions.c.id).join_from(versions, bots)
    found = db.execute(current.where(versions.c.current, bots.c.key.in_(keys)))
    ids = {key: version_id for key, version_id in found}  # noqa: C416
    met = db.execute(
        sa.select(_MINE.c.version_id, _THEIRS.c.version_id, *_GAMES_AND_LOSSES)
        .select_from(_MINE)
        .join(_THEIRS, (_THEIRS.c.match_id == _MINE.c.match_id) & (_THEIRS.c.place > _MINE.c.place))
        .join(matches, matches.c.id == _THEIRS.c.match_id)
        .where(_MINE.c.version_id.in_(ids.values()), (_THEIRS.c.version_id + 0).in_(ids.values()))
        .where(_RATED_AT_SEATS)
        .group_by(_MINE.c.version_id, _THEIRS.c.version_id),
        {"seats": seats},
    )
    cells = {}
    for first, second, games, lost, won in met:
        cells[first, second] = pair_score(lost, won), games
        cells[second, first] = pair_score(won, lost), games
    return [[cells.get((ids[row], ids[column])) for column in keys] for row in keys]


def versions_owned_by(db: sa.Connection, user: User, skip: int, count: int) -> Sequence[BotVersion]:
    """Returns a page of the user's versions: the active ones first, and then the newest."""
    owned = DESCRIBED.where(bots.c.owner_id == user.id, ~bots.c.removed)
    ordered = owned.order_by(ACTIVE.desc(), versions.c.id.desc())
    return rows.fetch(db, BotVersion, ordered.offset(min(skip, MAX_ID)).limit(count))
