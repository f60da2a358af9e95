"""Reads matches and their games, without revealing the seed of a match that is not over."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any, NamedTuple

import sqlalchemy as sa

from durak_ladder.errors import DeniedError, NotFoundError
from durak_ladder.names import label, removed_name, split_version
from durak_ladder.ratings.sums import losses
from durak_ladder.store import public
from durak_ladder.store.bots.versions import find_version, label_of, versions_of
from durak_ladder.store.db import rows
from durak_ladder.store.db.database import Store
from durak_ladder.store.db.schema import (
    MAX_ID,
    MatchState,
    bots,
    entries,
    match_games,
    matches,
    versions,
)
from durak_ladder.store.matches.packed_games import unpack_games
from durak_ladder.store.matches.write_matches import STORED, StoredMatch, lineup_of
from durak_referee.result import Game
from durak_rules.deals import seed_hash
from durak_rules.records import Record

MAX_PAGE = 200


class _EntryRow(NamedTuple):
    match_id: int
    bot_id: int
    name: str
    removed: bool
    number: int
    loss_twelfths: int | None
    forfeits: int


class _GamesRow(NamedTuple):
    state: MatchState
    seats: int
    seed: str
    packed: bytes | None


class _Queries(NamedTuple):
    """These queries are built once, because building one takes longer than running it."""

    matches: sa.Executable
    entries: sa.Executable


def _queries_for(ids: "sa.Select[Any] | list[sa.BindParameter[int]]") -> _Queries:
    seated = rows.select(_EntryRow, entries, versions, bots)
    seated = seated.select_from(entries.join(versions).join(bots))
    return _Queries(
        STORED.where(matches.c.id.in_(ids)).order_by(matches.c.id.desc()),
        seated.where(entries.c.match_id.in_(ids)).order_by(entries.c.match_id, entries.c.place),
    )


def _newest_queries(match_id: sa.Column[int], among: sa.FromClause) -> _Queries:
    seats = sa.bindparam("seats", type_=sa.Integer)
    ids = sa.select(match_id).select_from(among).where(match_id < sa.bindparam("before"))
    ids = ids.where((seats == 0) | (matches.c.seats == seats)).correlate(None)
    limit = sa.bindparam("limit", type_=sa.Integer)
    return _queries_for(ids.order_by(match_id.desc()).limit(limit))


def _matches_of(which: sa.ColumnElement[bool]) -> sa.FromClause:
    return entries.join(versions, (versions.c.id == entries.c.version_id) & which).join(matches)


_ONE = _queries_for([sa.bindparam("match", type_=sa.Integer)])
_OF_ALL = _newest_queries(matches.c.id, matches)
_OF_BOT = _newest_queries(entries.c.match_id, _matches_of(versions.c.bot_id == sa.bindparam("of")))
_OF_VERSION = _newest_queries(entries.c.match_id, _matches_of(versions.c.id == sa.bindparam("of")))
_GAMES = (
    rows.select(_GamesRow, matches, match_games)
    .select_from(matches.outerjoin(match_games))
    .where(matches.c.id == sa.bindparam("match"))
)


def list_matches(
    db: sa.Connection, bot: str, before: int, limit: int, seats: int | None = None
) -> list[public.Match]:
    """Lists matches, newest first. `bot` is a name, `name@3` for one version, or empty for all."""
    page = {"before": min(before or MAX_ID, MAX_ID), "limit": min(limit, MAX_PAGE)}
    if not bot:
        return _public_matches(db, _OF_ALL, seats=seats or 0, **page)
    version = find_version(db, bot)
    if split_version(bot)[1] is None:
        return _public_matches(db, _OF_BOT, of=version.bot_id, seats=seats or 0, **page)
    return _public_matches(db, _OF_VERSION, of=version.id, seats=seats or 0, **page)


def latest_matches(
    db: sa.Connection, version_id: int, seats: int, limit: int
) -> list[public.Match]:
    return _public_matches(db, _OF_VERSION, of=version_id, seats=seats, before=MAX_ID, limit=limit)


def find_match(db: sa.Connection, match_id: int) -> public.Match:
    if found := _public_matches(db, _ONE, match=min(match_id, MAX_ID)):
        return found[0]
    raise _no_match(match_id)


def games_of(db: sa.Connection, match_id: int, which: slice = slice(None)) -> list[Game]:
    return _seed_and_games(db, match_id, which)[1]


def _seed_and_games(db: sa.Connection, match_id: int, which: slice) -> tuple[str, list[Game]]:
    match = rows.first(db, _GamesRow, _GAMES, match=min(match_id, MAX_ID))
    if match is None:
        raise _no_match(match_id)
    if match.state == MatchState.SCHEDULED:
        raise DeniedError(f"match {match_id} has not been played out, so its games are secret")
    if match.packed is None:
        raise DeniedError(
            f"match {match_id} was voided before it ended, and has no games. Its seed, which "
            f"gives its deals, is {match.seed}"
        )
    return match.seed, unpack_games(match.packed, match.seed, match.seats, which)


def records_of(
    db: sa.Connection, match_id: int, which: slice = slice(None), loser: int | None = None
) -> list[Record]:
    """`loser` is the index of a bot in the match, whose losses are then the only games."""
    seed, games = _seed_and_games(db, match_id, which)
    games = [g for g in games if loser is None or g.seating.index(loser) in g.outcome.losers]
    names = [
        label(removed_name(v.bot_id), v.number) if v.removed else label_of(v)
        for v in lineup_of(db, match_id)
    ]
    return public_records(games, match_id, seed, names)


def public_records(
    games: Sequence[Game], match: int, seed: str, names: Sequence[str]
) -> list[Record]:
    """Returns records with only the cause of each fault. The details are for the bot's owner."""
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
    """Yields every rated game. Each read is short, so that a slow consumer holds nothing up."""
    with store.read() as db:
        rated = sa.select(matches.c.id).where(matches.c.state == MatchState.FINISHED)
        ids = db.scalars(rated.order_by(matches.c.id)).all()
    for match_id in ids:
        with store.read() as db:
            records = records_of(db, match_id)
        yield from records


def records_of_bot(
    store: Store, bot: str, against: Sequence[str], lost: bool, before: int = 0
) -> Iterator[list[Record]]:
    """Checks the names at once, and then yields the chosen games of each match, newest first."""
    rival = entries.alias("rival")
    with store.read() as db:
        chosen = sa.select(entries.c.match_id, entries.c.place).join(matches)
        chosen = chosen.where(entries.c.version_id.in_(_version_ids(db, bot)))
        chosen = chosen.where(matches.c.state.concat("") == MatchState.FINISHED)
        chosen = chosen.where(entries.c.match_id < min(before or MAX_ID, MAX_ID))
        chosen = chosen.where(entries.c.loss_twelfths > 0) if lost else chosen
        if rivals := {each for name in against for each in _version_ids(db, name)}:
            beside = (rival.c.match_id == entries.c.match_id) & (rival.c.place != entries.c.place)
            chosen = chosen.where(sa.exists().where(beside, rival.c.version_id.in_(rivals)))
        found = db.execute(chosen.order_by(entries.c.match_id.desc())).all()

    def games(match_id: int, bot_index: int) -> list[Record]:
        with store.read() as db:
            return records_of(db, match_id, loser=bot_index if lost else None)

    return starmap(games, found)


def _version_ids(db: sa.Connection, bot: str) -> list[int]:
    is_one = split_version(bot)[1] is not None
    return [each.id for each in ([find_version(db, bot)] if is_one else versions_of(db, bot))]


def _no_match(match_id: int) -> NotFoundError:
    return NotFoundError(f"there is no match {match_id}")


def _public_matches(db: sa.Connection, which: _Queries, **parameters: int) -> list[public.Match]:
    found = rows.fetch(db, StoredMatch, which.matches, **parameters)
    games = {match.id: match.games for match in found}
    lineups = defaultdict(list)
    for entry in rows.fetch(db, _EntryRow, which.entries, **parameters):
        lost = entry.loss_twelfths
        score = None if lost is None else losses.score(lost, games[entry.match_id])
        name = removed_name(entry.bot_id) if entry.removed else entry.name
        lineups[entry.match_id].append(public.Entry(name, entry.number, score, entry.forfeits))
    return [
        public.Match(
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
