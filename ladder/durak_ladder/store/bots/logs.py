"""Stores what bots printed on the ladder, which only their owners and the staff may read."""

import zlib
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from durak_ladder.errors import DeniedError, NotFoundError
from durak_ladder.names import split_version
from durak_ladder.store.bots.versions import BotVersion, find_version, readable_version
from durak_ladder.store.db import rows
from durak_ladder.store.db.schema import MAX_ID, entries, logs, versions
from durak_ladder.store.people.users import User
from durak_referee.result import BotReport, Game

LOGS_KEPT = 20
"""A version keeps this many logs. All of them would take far more room than the games."""
FORFEITS_EXPLAINED = 60
"""A log explains this many forfeits, which covers a match of the usual length."""


class PlayedMatch(NamedTuple):
    """Describes a version's part in a match that was played to its end."""

    match_id: int
    bot_index: int
    forfeits: int


def log_text(report: BotReport, forfeited: Sequence[Game]) -> str:
    """Returns what the bot printed, followed by the reason for each of its forfeits."""
    explained, rest = forfeited[:FORFEITS_EXPLAINED], forfeited[FORFEITS_EXPLAINED:]
    notes = [f"[referee] game {game.deal + 1}: {game.fault}\n" for game in explained]
    causes = Counter(game.fault.cause for game in rest if game.fault)
    notes += [f"[referee] and {count:,} more: {cause}\n" for cause, count in causes.items()]
    return report.log.text() + "".join(notes)


def keep_log(db: sa.Connection, version_id: int, match_id: int, text: str) -> None:
    packed = zlib.compress(text.encode(errors="replace"))
    db.execute(logs.insert().values(version_id=version_id, match_id=match_id, packed=packed))
    own = logs.c.version_id == version_id
    kept = sa.select(logs.c.match_id).where(own).order_by(logs.c.match_id.desc()).limit(LOGS_KEPT)
    db.execute(logs.delete().where(own, logs.c.match_id.not_in(kept)))


def played_matches(db: sa.Connection, version_id: int) -> list[PlayedMatch]:
    """Lists the matches with forfeits, and then the others that may have a log, newest first."""
    query = _played_out(version_id)
    latest = rows.fetch(db, PlayedMatch, query.limit(LOGS_KEPT))
    with_forfeits = rows.fetch(db, PlayedMatch, query.where(entries.c.forfeits > 0))
    return with_forfeits + [match for match in latest if not match.forfeits]


def version_in(db: sa.Connection, user: User, bot: str, match_id: int) -> BotVersion:
    """Returns the version that `bot` names, or the one that played a given match."""
    version = readable_version(db, user, bot)
    if not match_id:
        return version
    query = sa.select(versions.c.number, entries.c.loss_twelfths).join_from(entries, versions)
    query = query.where(versions.c.bot_id == version.bot_id)
    query = query.where(entries.c.match_id == min(match_id, MAX_ID))
    number, lost = db.execute(query).first() or (None, None)
    if number is None or split_version(bot)[1] not in (None, number):
        raise NotFoundError(f"the bot {bot} is not in match {match_id}")
    if lost is None:
        raise DeniedError(f"match {match_id} is not over, or was cut short, so it has no logs")
    return find_version(db, f"{version.name}@{number}")


def log_of(db: sa.Connection, user: User, bot: str, match_id: int, qualifying: bool) -> str:
    version = version_in(db, user, bot, match_id)
    if not match_id and (latest := rows.first(db, PlayedMatch, _played_out(version.id).limit(1))):
        match_id = latest.match_id
    if qualifying or not match_id:
        packed = db.scalar(sa.select(versions.c.log).where(versions.c.id == version.id))
    else:
        query = sa.select(logs).filter_by(version_id=version.id).order_by(logs.c.match_id)
        packed = db.scalar(query.with_only_columns(logs.c.packed).filter_by(match_id=match_id))
        kept = db.scalars(query.with_only_columns(logs.c.match_id)).all()
        if len(kept) == LOGS_KEPT and match_id < kept[0]:
            raise NotFoundError(f"only the last {LOGS_KEPT} logs of a version are kept")
    return zlib.decompress(packed).decode() if packed else ""


def _played_out(version_id: int) -> "sa.Select[*tuple[Any, ...]]":
    query = rows.select(PlayedMatch, entries, bot_index=entries.c.place)
    query = query.where(entries.c.version_id == version_id)
    return query.where(entries.c.loss_twelfths >= 0).order_by(entries.c.match_id.desc())
