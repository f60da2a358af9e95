"""Reads standings, versions and what a version has done."""

from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from durak_ladder.losses import pair_score
from durak_ladder.store import views
from durak_ladder.store.schema import (
    HOUSE,
    MatchState,
    Status,
    bots,
    entries,
    ladder,
    matches,
    ratings,
    users,
    versions,
)
from durak_ladder.store.users import User
from durak_ladder.store.versions import DESCRIBED, ON_THE_BOARDS, PROVEN, Row
from durak_referee.errors import ArenaError
from durak_rules.events import SEAT_COUNTS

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
_BOARD = (
    DESCRIBED.with_only_columns(
        *(bots.c.name, versions.c.number, users.c.name, versions.c.status, ratings.c.elo),
        *(
            ratings.c[key]
            for key in ("margin", "games", "forfeits", "rank", "best_rank", "worst_rank")
        ),
    )
    .join(ratings, ratings.c.version_id == versions.c.id)
    .where(ratings.c.seats == sa.bindparam("seats"), ON_THE_BOARDS)
    .order_by(ratings.c.rank.is_(None), ratings.c.rank, ratings.c.elo.desc(), bots.c.key)
)


def table_sizes(db: sa.Connection) -> list[int]:
    return list(db.execute(sa.select(ladder.c.seats)).scalar_one())


def board_seats(db: sa.Connection, seats: int | None) -> int:
    if seats and seats not in SEAT_COUNTS:
        raise ArenaError(f"a table has 2, 3 or 4 seats, not {seats}")
    return seats or table_sizes(db)[0]


def side_of(version: Row) -> int:
    """Versions of one side never meet. Each house bot is a side of its own."""
    return int(-version.id if version.is_house else version.owner_id)


def standings(db: sa.Connection, seats: int | None) -> views.Standings:
    seats = board_seats(db, seats)
    rows = [_standing(*row) for row in db.execute(_BOARD, {"seats": seats}).all()]
    sides = {
        (row.owner, row.owner == HOUSE and row.name) for row in rows if row.status != "benched"
    }
    provisional_games = db.execute(sa.select(ladder.c.provisional_games)).scalar_one()
    return views.Standings(seats, rows, provisional_games, len(sides) < seats)


def _standing(
    name: str,
    number: int,
    owner: str,
    status: str,
    elo: float,
    margin: float,
    games: int,
    forfeits: int,
    rank: int | None,
    best_rank: int | None,
    worst_rank: int | None,
) -> views.Standing:
    unranked = "benched" if status == Status.BENCHED else "provisional"
    return views.Standing(
        *(rank, best_rank, worst_rank, name, number, owner),
        *_interval(elo, margin),
        games=games,
        forfeit_rate=forfeits / max(1, games),
        status="ranked" if rank else unranked,
    )


def _interval(elo: float, margin: float) -> tuple[float, float, float]:
    return round(elo, 2), round(elo - margin, 2), round(elo + margin, 2)


def describe(db: sa.Connection, found: Sequence[Row], viewer: User | None) -> list[views.Version]:
    rated = defaultdict(list)
    theirs = sa.select(ratings).where(ratings.c.version_id.in_([row.id for row in found]))
    for row in db.execute(theirs.where(ratings.c.games > 0).order_by(ratings.c.seats)):
        rating = views.Rating(row.seats, *_interval(row.elo, row.margin), row.games, row.forfeits)
        rated[row.version_id].append(rating)
    return [
        views.Version(
            *(row.name, row.number, row.owner, row.digest),
            state=_state(row),
            reason=row.reason if viewer and viewer.id == row.owner_id else "",
            submitted=row.submitted,
            ratings=rated[row.id],
        )
        for row in found
    ]


def _state(version: Row) -> str:
    if version.status in PROVEN and not version.current:
        return "retired"
    return "playing" if version.status == Status.QUALIFIED else str(version.status)


def head_to_head(db: sa.Connection, version_id: int, seats: int) -> list[views.Opponent]:
    met = db.execute(_MET, {"version": version_id, "seats": seats}).all()
    opponents = [
        views.Opponent(name, number, games, pair_score(lost, won))
        for name, number, games, lost, won in met
    ]
    return sorted(opponents, key=lambda row: (row.score, row.name, row.version))
