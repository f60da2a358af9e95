"""Reads matches and their games. Nothing here tells the seed of a match that is not over."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import sqlalchemy as sa

from durak_ladder import losses
from durak_ladder.store import views
from durak_ladder.store.database import Store
from durak_ladder.store.matches import lineup_of
from durak_ladder.store.names import split_version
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
from durak_ladder.store.versions import Row, find_version, label_of
from durak_referee.errors import DeniedError, NotFoundError
from durak_referee.result import Game
from durak_referee.spec import BotKind, BotSpec, MatchSpec
from durak_rules.deals import seed_hash
from durak_rules.records import Record

MAX_PAGE = 200
REMOVED = "(removed)"

# Building a statement takes longer than running it, so the usual ones are built once.
_IDS = sa.bindparam("ids", expanding=True, type_=sa.Integer)
_MATCH = sa.select(matches).where(matches.c.id == sa.bindparam("match"))
_MATCHES = sa.select(matches).where(matches.c.id.in_(_IDS)).order_by(matches.c.id.desc())
_PACKED = sa.select(match_games.c.packed).where(match_games.c.match_id == sa.bindparam("match"))
_ENTRIES = (
    sa.select(entries.c.match_id, entries.c.loss_twelfths, entries.c.forfeits)
    .add_columns(bots.c.name, bots.c.removed, versions.c.number)
    .select_from(entries.join(versions).join(bots))
    .where(entries.c.match_id.in_(_IDS))
    .order_by(entries.c.match_id, entries.c.place)
)


def list_matches(db: sa.Connection, bot: str, before: int, limit: int) -> list[views.Match]:
    newest = sa.select(matches.c.id.label("id"))
    if bot:
        version = find_version(db, bot)
        one = split_version(bot)[1] is not None
        its = versions.c.id == version.id if one else versions.c.bot_id == version.bot_id
        newest = sa.select(entries.c.match_id.label("id")).join(versions).where(its)
    match_id = newest.selected_columns.id
    newest = newest.where(match_id < min(before or MAX_ID, MAX_ID)).order_by(match_id.desc())
    ids = db.scalars(newest.limit(min(limit, MAX_PAGE))).all()
    return _described(db, db.execute(_MATCHES, {"ids": ids}).all())


def find_match(db: sa.Connection, match_id: int) -> views.Match:
    return _described(db, [_row(db, match_id)])[0]


def games_of(db: sa.Connection, match_id: int) -> list[Game]:
    return _games(db, _row(db, match_id))


def _games(db: sa.Connection, match: Row) -> list[Game]:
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
    match = _row(db, match_id)
    names = [REMOVED if v.removed else label_of(v) for v in lineup_of(db, match_id)]
    lineup = tuple(BotSpec(name, BotKind.FILES, run=()) for name in names)
    spec, published = MatchSpec(lineup, match.seed, range(match.games)), seed_hash(match.seed)
    return [
        replace(
            game.record(spec),
            cause=game.fault and str(game.fault.cause),  # its details are not stored
            seed_hash=published,
            match=match_id,
        )
        for game in _games(db, match)[which]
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


def _row(db: sa.Connection, match_id: int) -> Row:
    if match := db.execute(_MATCH, {"match": min(match_id, MAX_ID)}).first():
        return match
    raise NotFoundError(f"there is no match {match_id}")


def _described(db: sa.Connection, found: Sequence[Row]) -> list[views.Match]:
    games = {match.id: match.games for match in found}
    seated = db.execute(_ENTRIES, {"ids": list(games)}).all()
    lineups = defaultdict(list)
    for match_id, lost, forfeits, name, removed, number in seated:
        score = None if lost is None else losses.score(lost, games[match_id])
        lineups[match_id].append(views.Entry(REMOVED if removed else name, number, score, forfeits))
    return [
        views.Match(
            *(match.id, match.state, match.games),
            seed_hash=seed_hash(match.seed),
            seed="" if match.state == MatchState.SCHEDULED else match.seed,
            scheduled=match.scheduled,
            finished=match.finished,
            entries=lineups[match.id],
            note=match.note,
        )
        for match in found
    ]
