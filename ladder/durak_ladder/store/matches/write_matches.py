"""Schedules, finishes and voids the ladder's matches."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.names import name_key
from durak_ladder.ratings.sums import by_lineup
from durak_ladder.ratings.sums.losses import forfeited_by, twelfths_lost
from durak_ladder.store.bots.logs import keep_log, log_text
from durak_ladder.store.bots.versions import DESCRIBED, BotVersion, note_pace
from durak_ladder.store.db import rows
from durak_ladder.store.db.schema import (
    MatchState,
    bots,
    entries,
    match_games,
    matches,
    now,
    users,
    versions,
)
from durak_ladder.store.matches.packed_games import pack_games
from durak_referee.result import MatchResult
from durak_rules.deals import new_seed


class StoredMatch(NamedTuple):
    """A stored match's seed is secret until it is over. The public sees a `public.Match`."""

    id: int
    state: MatchState
    seats: int
    games: int
    seed: str
    scheduled: datetime
    finished: datetime | None
    note: str


STORED = rows.select(StoredMatch, matches)
_LINEUP = (
    DESCRIBED.join(entries, entries.c.version_id == versions.c.id)
    .where(entries.c.match_id == sa.bindparam("match"))
    .order_by(entries.c.place)
)


class Fixture(NamedTuple):
    """A fixture is a match that is scheduled, with the versions that are to play it."""

    id: int
    seed: str
    games: int
    versions: Sequence[BotVersion]


def schedule(db: sa.Connection, lineup: Sequence[BotVersion], games: int) -> Fixture:
    seed, lineup = new_seed(), sorted(lineup, key=lambda version: version.id)
    added = matches.insert().values(
        state=MatchState.SCHEDULED, seats=len(lineup), games=games, seed=seed
    )
    match_id = db.execute(added.returning(matches.c.id)).scalar_one()
    db.execute(
        entries.insert(),
        [{"match_id": match_id, "place": n, "version_id": v.id} for n, v in enumerate(lineup)],
    )
    return Fixture(match_id, seed, games, lineup)


def unfinished(db: sa.Connection, but: Collection[int] = ()) -> list[Fixture]:
    waiting = STORED.where(matches.c.state == MatchState.SCHEDULED, matches.c.id.not_in(but))
    found = rows.fetch(db, StoredMatch, waiting.order_by(matches.c.id))
    return [Fixture(match.id, match.seed, match.games, lineup_of(db, match.id)) for match in found]


def unfinished_ids(db: sa.Connection) -> set[int]:
    return set(db.scalars(sa.select(matches.c.id).filter_by(state=MatchState.SCHEDULED)))


def lineup_of(db: sa.Connection, match_id: int) -> Sequence[BotVersion]:
    return rows.fetch(db, BotVersion, _LINEUP, match=match_id)


def totals(db: sa.Connection, sizes: Sequence[int]) -> dict[tuple[str, int], tuple[int, int]]:
    """Counts matches and games by state and table size. Each of `sizes` gets at least zeros."""
    kinds = matches.c.state, matches.c.seats
    counted = sa.select(*kinds, sa.func.count(), sa.func.sum(matches.c.games)).group_by(*kinds)
    found = {(state.value, seats): (n, games) for state, seats, n, games in db.execute(counted)}
    return {(state.value, seats): (0, 0) for state in MatchState for seats in sizes} | found


def rated_sums(db: sa.Connection, version_ids: Collection[int], seats: int) -> list[bytes]:
    """Returns the sums of the finished matches that any of these versions played."""
    played = sa.select(entries.c.match_id).where(entries.c.version_id.in_(list(version_ids)))
    rated = sa.select(matches.c.sums).filter_by(state=MatchState.FINISHED, seats=seats)
    return list(db.scalars(rated.where(matches.c.id.in_(played))))


def finish(db: sa.Connection, fixture: Fixture, result: MatchResult) -> bytes | None:
    """Stores a result, and returns its sums, or None if the match was already finished or void."""
    ids, games = [version.id for version in fixture.versions], result.games
    assert [game.deal for game in games] == list(range(fixture.games))
    summed = by_lineup.sum_games(ids, games)
    still_open = matches.update().filter_by(id=fixture.id, state=MatchState.SCHEDULED)
    done = still_open.values(state=MatchState.FINISHED, finished=now(), sums=summed)
    if not db.execute(done).rowcount:
        return None
    db.execute(match_games.insert().values(match_id=fixture.id, packed=pack_games(games)))
    losses = twelfths_lost(games)
    for index, report in enumerate(result.bots):
        forfeited = forfeited_by(index, games)
        causes = Counter(game.fault.cause.value for game in forfeited if game.fault)
        db.execute(
            entries.update()
            .filter_by(match_id=fixture.id, place=index)
            .values(
                loss_twelfths=losses[index],
                forfeits=len(forfeited),
                causes=dict(causes) or None,
                think_median_ms=report.think_time.median * 1000,
                think_worst_ms=report.think_time.worst * 1000,
            )
        )
        note_pace(db, ids[index], report, len(games))
        if text := log_text(report, forfeited):
            keep_log(db, ids[index], fixture.id, text)
    return summed


def void(db: sa.Connection, match_id: int, note: str) -> int:
    return _void(db, matches.c.id == match_id, note)


def void_all_of(db: sa.Connection, bot_id: int, note: str) -> int:
    played = sa.select(entries.c.match_id).join(versions).where(versions.c.bot_id == bot_id)
    return _void(db, matches.c.id.in_(played), note)


def void_unfinished_of(db: sa.Connection, owner: str, note: str) -> int:
    played = sa.select(entries.c.match_id).join(versions).join(bots).join(users)
    played = played.where(users.c.key == name_key(owner))
    return _void(db, (matches.c.state == MatchState.SCHEDULED) & matches.c.id.in_(played), note)


def _void(db: sa.Connection, which: sa.ColumnElement[bool], note: str) -> int:
    not_void = matches.update().where(which, matches.c.state != MatchState.VOID)
    return db.execute(not_void.values(state=MatchState.VOID, note=note)).rowcount
