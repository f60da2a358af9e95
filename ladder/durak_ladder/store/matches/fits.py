"""Reads what a fit of the ratings needs, and writes what it finds."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.ratings.fit import ANCHOR_BOT
from durak_ladder.store.bots.versions import ON_THE_BOARDS, WITH_OWNERS, versions_of
from durak_ladder.store.db import rows
from durak_ladder.store.db.schema import (
    BY_END,
    MatchState,
    Status,
    entries,
    ladder,
    matches,
    ratings,
    unrated,
    versions,
)

PAGE_ROWS = 5000

_LISTED = sa.select(versions.c.id, versions.c.status).select_from(WITH_OWNERS).where(ON_THE_BOARDS)
_CAME_BACK = sa.select(versions.c.id, versions.c.fresh_after).where(versions.c.fresh_after > 0)
_MATCHES = sa.select(matches.c.id, matches.c.state, matches.c.seats, matches.c.sums)
_WAS_RATED_AND_VOIDED = matches.c.state == MatchState.VOID, matches.c.sums.is_not(None)
_RETRACTED = sa.select(sa.func.count()).where(*_WAS_RATED_AND_VOIDED)
_TO_REDRAW = *_WAS_RATED_AND_VOIDED, ~matches.c.redrawn
_RATING = ratings.c.seats == sa.bindparam("of_seats"), ratings.c.version_id == sa.bindparam("of")
_ENTRY = entries.c.match_id == sa.bindparam("match"), entries.c.version_id == sa.bindparam("of")


class BoardListing(NamedTuple):
    """Holds all that a fit needs besides the matches. Its numbers are the ids of versions."""

    anchor: int
    listed: frozenset[int]
    """These versions are on the boards."""
    playing: frozenset[int]
    """These versions are on the boards, and not benched."""
    fresh_after: Mapping[int, int]
    """This maps each version that came back to the last match scheduled before its return."""
    provisional_games: int


class RatingRow(NamedTuple):
    elo: float
    margin: float
    games: int
    forfeits: int
    fresh_after: int
    rank: int | None
    best_rank: int | None
    worst_rank: int | None


class ChartPoint(NamedTuple):
    """Identifies a point on a version's rating chart: its rating just after a match."""

    match_id: int
    seats: int
    version_id: int


_POINTS = rows.select(ChartPoint, matches, entries).join_from(matches, entries)


class MatchCursor(NamedTuple):
    """Remembers how far the matches have been read, given that they finish in any order."""

    newest: int = 0
    unfinished: tuple[int, ...] = ()
    retracted: int = 0
    """This many matches had been voided after they finished."""


def listing(db: sa.Connection) -> BoardListing:
    listed = db.execute(_LISTED).all()
    return BoardListing(
        anchor=versions_of(db, ANCHOR_BOT)[-1].id,
        listed=frozenset(version_id for version_id, _ in listed),
        playing=frozenset(v for v, status in listed if status == Status.QUALIFIED),
        fresh_after={version_id: last for version_id, last in db.execute(_CAME_BACK)},  # noqa: C416
        provisional_games=db.execute(sa.select(ladder.c.provisional_games)).scalar_one(),
    )


def retracted(db: sa.Connection) -> int:
    return int(db.execute(_RETRACTED).scalar_one())


def finished_since(
    db: sa.Connection, cursor: MatchCursor, on_page: Callable[[int, dict[int, bytes]], None]
) -> MatchCursor:
    """Passes the newly finished matches to `on_page`, as a table size and their sums by id."""
    newest, unfinished = cursor.newest, []
    for which in (matches.c.id.in_(cursor.unfinished), matches.c.id > cursor.newest):
        # Each page is a query of its own, so that a lost connection leaves no cursor to close.
        paged, last = _MATCHES.where(which).order_by("id").limit(PAGE_ROWS), 0
        while page := db.execute(paged.where(matches.c.id > last)).all():
            last = page[-1].id
            found: dict[int, dict[int, bytes]] = {}
            for match_id, state, seats, sums in page:
                newest = max(newest, match_id)
                if state == MatchState.FINISHED:
                    found.setdefault(seats, {})[match_id] = sums
                elif state == MatchState.SCHEDULED:
                    unfinished.append(match_id)
            for seats, sums_by_id in found.items():
                on_page(seats, sums_by_id)
    return MatchCursor(newest, tuple(unfinished), cursor.retracted)


def unrated_entries(db: sa.Connection) -> list[ChartPoint]:
    """Returns the points of the matches that no stored fit includes yet, oldest first."""
    waiting = _POINTS.where(matches.c.id.in_(sa.select(unrated.c.match_id)))
    return rows.fetch(db, ChartPoint, waiting.order_by(*BY_END))


def points_with_voided_games(db: sa.Connection) -> list[ChartPoint]:
    """Returns each version's points from its first voided match on, unless they are redrawn."""
    board = matches.c.seats, entries.c.version_id
    voids = sa.select(*board, sa.func.min(matches.c.finished).label("since"))
    first = voids.join_from(matches, entries).where(*_TO_REDRAW).group_by(*board).subquery()
    points = _POINTS.join(first, first.c.version_id == entries.c.version_id)
    is_later = matches.c.seats == first.c.seats, matches.c.finished >= first.c.since
    return rows.fetch(db, ChartPoint, points.where(*is_later))


def sums_in_order(db: sa.Connection, seats: int) -> list[tuple[int, bytes]]:
    """Returns the id and the sums of each rated match of a board, in the order of their ends."""
    rated = sa.select(matches.c.id, matches.c.sums).filter_by(state=MatchState.FINISHED)
    found = db.execute(rated.filter_by(seats=seats).order_by(*BY_END))
    return [(row.id, row.sums) for row in found]


def fitted(db: sa.Connection) -> int:
    """Returns the ladder's count of changes at the time of the stored fit."""
    return int(db.execute(sa.select(ladder.c.fitted)).scalar_one())


def stored(db: sa.Connection) -> dict[tuple[int, int], RatingRow]:
    """Returns the stored ratings, keyed by table size and version id."""
    keyed = sa.select(ratings.c.seats, ratings.c.version_id, *ratings.c[RatingRow._fields])
    return {(seats, version_id): RatingRow(*row) for seats, version_id, *row in db.execute(keyed)}


def write(
    db: sa.Connection, edits: Mapping[tuple[int, int], RatingRow | None], changes: int
) -> None:
    """Stores the edits of a fit that was made at `changes`. An edit of None deletes the row."""
    db.execute(ladder.update().values(fitted=changes))
    if edits:
        keys = [{"of_seats": seats, "of": version_id} for seats, version_id in edits]
        db.execute(ratings.delete().where(*_RATING), keys)
    if new := [
        {"seats": seats, "version_id": version_id, **row._asdict()}
        for (seats, version_id), row in edits.items()
        if row
    ]:
        db.execute(ratings.insert(), new)


def note_history(db: sa.Connection, rated: Mapping[ChartPoint, RatingRow | None]) -> None:
    """Takes matches off `unrated`, and notes each version's rating after them."""
    _write_points(db, rated)
    db.execute(unrated.delete().where(unrated.c.match_id.in_({point.match_id for point in rated})))


def redraw(db: sa.Connection, refitted: Mapping[ChartPoint, RatingRow | None]) -> None:
    """Stores new ratings for all the `points_with_voided_games`."""
    _write_points(db, refitted)
    db.execute(matches.update().where(*_TO_REDRAW).values(redrawn=True))


def _write_points(db: sa.Connection, points: Mapping[ChartPoint, RatingRow | None]) -> None:
    if values := [
        {"match": match, "of": version, "elo": row and row.elo, "margin": row and row.margin}
        for (match, _, version), row in points.items()
    ]:
        db.execute(entries.update().where(*_ENTRY), values)
