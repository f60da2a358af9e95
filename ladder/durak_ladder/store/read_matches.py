"""Reads matches and their games. Nothing here tells the seed of a match that is not over."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.errors import DeniedError, NotFoundError
from durak_ladder.ratings import losses
from durak_ladder.store import rows, views
from durak_ladder.store.database import Store
from durak_ladder.store.matches import STORED, StoredMatch, lineup_of
from durak_ladder.store.names import label, removed_name, split_version
from durak_ladder.store.packed_games import unpack_games
from durak_ladder.store.schema import (
    MAX_ID,
    MatchState,
    bots,
    entries,
    match_games,
    matches,
    versions,
)
from durak_ladder.store.versions import find_version, label_of
from durak_referee.result import Game
from durak_rules.deals import seed_hash
from durak_rules.records import Record

MAX_PAGE = 200


class _Seated(NamedTuple):
    match_id: int
    bot_id: int
    name: str
    removed: bool
    number: int
    loss_twelfths: int | None
    forfeits: int


# Building a statement takes longer than running it, so the usual ones are built once.
_IDS = sa.bindparam("ids", expanding=True, type_=sa.Integer)
_MATCH = STORED.where(matches.c.id == sa.bindparam("match"))
_MATCHES = STORED.where(matches.c.id.in_(_IDS)).order_by(matches.c.id.desc())
_PACKED = sa.select(match_games.c.packed).where(match_games.c.match_id == sa.bindparam("match"))
_ENTRIES = (
    rows.select(_Seated, entries, versions, bots)
    .select_from(entries.join(versions).join(bots))
    .where(entries.c.match_id.in_(_IDS))
    .order_by(entries.c.match_id, entries.c.place)
)


def list_matches(
    db: sa.Connection, bot: str, before: int, limit: int, seats: int | None = None
) -> list[views.Match]:
    newest = sa.select(matches.c.id.label("id"))
    if bot:
        version = find_version(db, bot)
        one = split_version(bot)[1] is not None
        its = versions.c.id == version.id if one else versions.c.bot_id == version.bot_id
        newest = (
            sa.select(entries.c.match_id.label("id"))
            .select_from(entries.join(versions).join(matches))
            .where(its)
        )
    if seats:
        newest = newest.where(matches.c.seats + 0 == seats)
    match_id = newest.selected_columns.id
    newest = newest.where(match_id < min(before or MAX_ID, MAX_ID)).order_by(match_id.desc())
    ids = db.scalars(newest.limit(min(limit, MAX_PAGE))).all()
    return _described(db, rows.fetch(db, StoredMatch, _MATCHES, ids=ids))


def find_match(db: sa.Connection, match_id: int) -> views.Match:
    return _described(db, [_stored(db, match_id)])[0]


def games_of(db: sa.Connection, match_id: int) -> list[Game]:
    return _games(db, _stored(db, match_id))


def _games(db: sa.Connection, match: StoredMatch) -> list[Game]:
    if match.state == MatchState.SCHEDULED:
        raise DeniedError(f"match {match.id} has not been played out, so its games are secret")
    if match.finished is None:
        raise DeniedError(
            f"match {match.id} was voided before it ended, and has no games. Its seed, which "
            f"gives its deals, is {match.seed}"
        )
    packed = db.execute(_PACKED, {"match": match.id}).scalar_one()
    return unpack_games(packed, match.seed, match.seats)


def records_of(db: sa.Connection, match_id: int, which: slice = slice(None)) -> list[Record]:
    match = _stored(db, match_id)
    names = [
        label(removed_name(v.bot_id), v.number) if v.removed else label_of(v)
        for v in lineup_of(db, match_id)
    ]
    return public_records(_games(db, match)[which], match_id, match.seed, names)


def public_records(
    games: Sequence[Game], match: int, seed: str, names: Sequence[str]
) -> list[Record]:
    """Of a fault they tell the cause alone: the details are for the bot's owner."""
    published = seed_hash(seed)
    return [
        replace(
            game.record(seed, names),
            cause=game.fault and game.fault.cause.value,
            seed_hash=published,
            match=match,
        )
        for game in games
    ]


def rated_records(store: Store) -> Iterator[Record]:
    """In short reads, so that a slow consumer holds nothing up."""
    with store.read() as db:
        rated = sa.select(matches.c.id).where(matches.c.state == MatchState.FINISHED)
        ids = db.scalars(rated.order_by(matches.c.id)).all()
    for match_id in ids:
        with store.read() as db:
            records = records_of(db, match_id)
        yield from records


def _stored(db: sa.Connection, match_id: int) -> StoredMatch:
    if match := rows.first(db, StoredMatch, _MATCH, match=min(match_id, MAX_ID)):
        return match
    raise NotFoundError(f"there is no match {match_id}")


def _described(db: sa.Connection, found: Sequence[StoredMatch]) -> list[views.Match]:
    games = {match.id: match.games for match in found}
    lineups = defaultdict(list)
    for entry in rows.fetch(db, _Seated, _ENTRIES, ids=list(games)):
        lost = entry.loss_twelfths
        score = None if lost is None else losses.score(lost, games[entry.match_id])
        name = removed_name(entry.bot_id) if entry.removed else entry.name
        lineups[entry.match_id].append(views.Entry(name, entry.number, score, entry.forfeits))
    return [
        views.Match(
            *(match.id, match.state.value, match.games),
            seed_hash=seed_hash(match.seed),
            seed="" if match.state == MatchState.SCHEDULED else match.seed,
            scheduled=match.scheduled,
            finished=match.finished,
            entries=lineups[match.id],
            note=match.note,
        )
        for match in found
    ]
