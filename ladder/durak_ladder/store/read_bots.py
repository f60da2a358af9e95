"""Reads standings, versions and what a version has done."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from durak_ladder.losses import pair_score
from durak_ladder.ratings.fit import BASE_ELO, PRIOR_MARGIN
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
    unrated,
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
# The stored fit may be a moment old. A version that has qualified since has no row yet, and one
# that has been benched or has come back since has lost its rank.
_STILL_RANKED = (versions.c.status == Status.QUALIFIED) & (
    ratings.c.fresh_after == versions.c.fresh_after
)
_RANK = sa.case((_STILL_RANKED, ratings.c.rank))
_ELO = sa.func.coalesce(ratings.c.elo, BASE_ELO)
_BOARD = (
    DESCRIBED.with_only_columns(
        *(versions.c.id, bots.c.name, versions.c.number, users.c.name.label("owner")),
        *(versions.c.status, _ELO, sa.func.coalesce(ratings.c.margin, PRIOR_MARGIN)),
        *(sa.func.coalesce(ratings.c.games, 0), sa.func.coalesce(ratings.c.forfeits, 0)),
        *(ratings.c.best_rank, ratings.c.worst_rank, _RANK),
    )
    .outerjoin(
        ratings,
        (ratings.c.version_id == versions.c.id) & (ratings.c.seats == sa.bindparam("seats")),
    )
    .where(ON_THE_BOARDS)
    .order_by(_RANK.nulls_last(), _ELO.desc(), bots.c.key)
)
_UNRATED = (
    sa.select(entries.c.version_id, matches.c.seats, matches.c.games, entries.c.forfeits)
    .join_from(matches, entries)
    .where(matches.c.id.in_(sa.select(unrated.c.match_id)))
    .where(matches.c.state.concat("") == MatchState.FINISHED)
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
    rows = list(_standings(db, seats))
    sides = {
        (row.owner, row.owner == HOUSE and row.name) for row in rows if row.status != "benched"
    }
    provisional_games = db.execute(sa.select(ladder.c.provisional_games)).scalar_one()
    return views.Standings(seats, rows, provisional_games, len(sides) < seats)


def _standings(db: sa.Connection, seats: int) -> Iterator[views.Standing]:
    rows = db.execute(_BOARD, {"seats": seats}).all()
    more_games, more_forfeits = _unrated(db)
    ranked = sum(row[-1] is not None for row in rows)
    for place, row in enumerate(rows, 1):
        version_id, name, number, owner, status, elo, margin, games, forfeits, best, worst, _ = row
        games += more_games[version_id, seats]
        forfeits += more_forfeits[version_id, seats]
        ranks: tuple[int | None, int | None, int | None] = None, None, None
        shown = "benched" if status == Status.BENCHED else "provisional"
        if place <= ranked:
            # Counted here, so that those who have left since the fit leave no gaps.
            ranks, shown = (place, min(best, place), min(worst, ranked)), "ranked"
        yield views.Standing(
            *(*ranks, name, number, owner),
            *_interval(elo, margin),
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


def describe(db: sa.Connection, found: Sequence[Row], viewer: User | None) -> list[views.Version]:
    rated = defaultdict(list)
    theirs = sa.select(ratings).where(ratings.c.version_id.in_([row.id for row in found]))
    more_games, more_forfeits = _unrated(db)
    for row in db.execute(theirs.order_by(ratings.c.seats)):
        key = row.version_id, row.seats
        if games := row.games + more_games[key]:
            interval, forfeits = _interval(row.elo, row.margin), row.forfeits + more_forfeits[key]
            rated[row.version_id].append(views.Rating(row.seats, *interval, games, forfeits))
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
