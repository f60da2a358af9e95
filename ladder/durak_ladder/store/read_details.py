"""Reads what only the website shows: histories, think times and the head-to-head matrix."""

import statistics
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.losses import pair_score
from durak_ladder.store import views
from durak_ladder.store.names import name_key
from durak_ladder.store.read_bots import MINE, RATED_AT_SEATS, THEIRS
from durak_ladder.store.schema import MAX_ID, bots, entries, matches, versions
from durak_ladder.store.users import User
from durak_ladder.store.versions import ACTIVE, DESCRIBED, Row

_CAREER = (
    sa.select(matches.c.games, matches.c.finished, entries.c.elo, entries.c.margin)
    .add_columns(entries.c.causes, entries.c.think_median_ms, entries.c.think_worst_ms)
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
    causes: Counter[str]
    think_median_ms: float
    """The median of its matches' medians."""
    think_worst_ms: float


def career(db: sa.Connection, version_id: int, seats: int) -> Career:
    rows = db.execute(_CAREER, {"version": version_id, "seats": seats}).all()
    history: list[Point] = []
    causes: Counter[str] = Counter()
    played = 0
    for games, finished, elo, margin, forfeits, *_ in rows:
        played += games
        if elo is not None:  # else its fit is still to come
            history.append(Point(played, finished, elo, margin))
        if forfeits:
            causes.update(forfeits)
    median = statistics.median([row[-2] for row in rows] or [0.0])
    return Career(history, causes, median, max([row[-1] for row in rows], default=0.0))


def matrix(
    db: sa.Connection, rows: Sequence[views.Standing], seats: int
) -> list[list[tuple[float, int] | None]]:
    """Each bot's score against each other, with their games at one table."""
    keys = [name_key(row.name) for row in rows]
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


def versions_owned_by(db: sa.Connection, user: User, skip: int, count: int) -> Sequence[Row]:
    """The active ones first, and then the newest."""
    owned = DESCRIBED.where(bots.c.owner_id == user.id, ~bots.c.removed)
    ordered = owned.order_by(ACTIVE.desc(), versions.c.id.desc())
    return db.execute(ordered.offset(min(skip, MAX_ID)).limit(count)).all()
