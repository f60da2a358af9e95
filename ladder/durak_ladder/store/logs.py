"""What bots printed on the ladder, which only their owners may read."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.errors import DeniedError, NotFoundError
from durak_ladder.store import rows
from durak_ladder.store.names import split_version
from durak_ladder.store.schema import MAX_ID, entries, logs, versions
from durak_ladder.store.users import User
from durak_ladder.store.versions import own_version
from durak_referee.result import BotReport, Game

LOGS_KEPT = 20
"""For each version. Logs would otherwise take far more room than the games."""


class _Entry(NamedTuple):
    match_id: int
    version_id: int
    loss_twelfths: int | None


def log_text(report: BotReport, forfeited: Sequence[Game]) -> str:
    """What the bot printed, and then why it forfeited its first few games."""
    notes = [f"[referee] game {game.deal + 1}: {game.fault}\n" for game in forfeited[:5]]
    return report.log.text() + "".join(notes)


def keep_log(db: sa.Connection, version_id: int, match_id: int, text: str) -> None:
    packed = zlib.compress(text.encode(errors="replace"))
    db.execute(logs.insert().values(version_id=version_id, match_id=match_id, packed=packed))
    its = logs.c.version_id == version_id
    kept = sa.select(logs.c.match_id).where(its).order_by(logs.c.match_id.desc()).limit(LOGS_KEPT)
    db.execute(logs.delete().where(its, logs.c.match_id.not_in(kept)))


def log_of(db: sa.Connection, user: User, bot: str, match_id: int, qualifying: bool) -> str:
    version, match_id = own_version(db, user, bot), min(match_id, MAX_ID)
    played = rows.select(_Entry, entries)
    if match_id:
        of_bot = played.join(versions).where(versions.c.bot_id == version.bot_id)
        entry = rows.first(db, _Entry, of_bot.where(entries.c.match_id == match_id))
        if entry is None or (split_version(bot)[1] and entry.version_id != version.id):
            raise NotFoundError(f"the bot {bot} is not in match {match_id}")
        if entry.loss_twelfths is None:
            raise DeniedError(f"match {match_id} is not over, or was cut short, so it has no logs")
    else:
        over = played.where(entries.c.version_id == version.id, entries.c.loss_twelfths >= 0)
        entry = rows.first(db, _Entry, over.order_by(entries.c.match_id.desc()).limit(1))
    if qualifying or entry is None:
        packed = db.scalar(sa.select(versions.c.log).where(versions.c.id == version.id))
    else:
        its = sa.select(logs).filter_by(version_id=entry.version_id).order_by(logs.c.match_id)
        packed = db.scalar(its.with_only_columns(logs.c.packed).filter_by(match_id=entry.match_id))
        kept = db.scalars(its.with_only_columns(logs.c.match_id)).all()
        if len(kept) == LOGS_KEPT and entry.match_id < kept[0]:
            raise NotFoundError(f"only the last {LOGS_KEPT} logs of a version are kept")
    return zlib.decompress(packed).decode() if packed else ""
