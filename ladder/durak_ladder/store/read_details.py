"""Reads what only the website shows: histories, think times and the head-to-head matrix."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.ratings.losses import pair_score
from durak_ladder.store import rows, views
from durak_ladder.store.names import name_key
from durak_ladder.store.read_bots import MINE, RATED_AT_SEATS, THEIRS, head_to_head
from durak_ladder.store.schema import MAX_ID, bots, entries, matches, versions
from durak_ladder.store.users import User
from durak_ladder.store.versions import ACTIVE, DESCRIBED, BotVersion
from durak_referee.result import Cause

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
