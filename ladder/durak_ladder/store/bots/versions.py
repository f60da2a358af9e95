"""Finds bots and their versions, and makes every change to a version's state."""

import zlib
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from durak_ladder.errors import DeniedError, LimitError, NotFoundError
from durak_ladder.names import label, name_key, split_version
from durak_ladder.store.db import rows
from durak_ladder.store.db.schema import (
    HOUSE,
    Status,
    bots,
    final_entries,
    matches,
    now,
    users,
    versions,
)
from durak_ladder.store.people import history
from durak_ladder.store.people.history import LADDER, Action
from durak_ladder.store.people.users import User
from durak_referee.errors import ArenaError
from durak_referee.result import BotReport
from durak_referee.spec import HOUSE_BOTS
from durak_referee.text import one_line


class BotVersion(NamedTuple):
    """Joins a stored version to its bot and owner. The public sees a `public.Version`."""

    id: int
    bot_id: int
    name: str
    number: int
    owner_id: int
    owner: str
    is_house: bool
    removed: bool
    digest: str
    run: list[str]
    line_tables: int
    submitted: datetime
    status: Status
    reason: str
    current: bool
    wanted: datetime | None
    reference: bool
    chosen: bool
    start_seconds: float | None
    game_seconds: float | None
    note: str

    @property
    def competes(self) -> bool:
        """House and reference bots do not compete: they are there to be measured against."""
        return not (self.is_house or self.reference)


class _Bot(NamedTuple):
    id: int
    owner_id: int
    removed: bool


class Upload(NamedTuple):
    name: str
    digest: str
    run: Sequence[str]
    size: int
    arrived: datetime | None = None
    """This is when the last byte arrived. None means just now."""
    line_tables: int = 0
    note: str = ""


class StoredFiles(NamedTuple):
    name: str
    number: int
    digest: str
    size: int
    removed: bool


class Quota(NamedTuple):
    bots: int
    storage_mb: int
    uploads: int = 0
    """An owner may upload this many times in an hour."""


WITH_OWNERS = versions.join(bots).join(users)
# This query selects `BotVersion`s, and most others narrow it down.
DESCRIBED = rows.select(
    BotVersion, versions, bots, users, owner=users.c.name, is_house=users.c.key == HOUSE
).select_from(WITH_OWNERS)

PROVEN = (Status.QUALIFIED, Status.BENCHED)  # Both kinds have passed their qualifying games.
ON_THE_BOARDS = versions.c.current & ~users.c.disabled
ACTIVE = versions.c.current | versions.c.wanted.is_not(None)
"""An active version is on the boards, or is qualifying in order to get there."""
_BOT_BY_NAME = rows.select(_Bot, bots).where(bots.c.key == sa.bindparam("key"))
_VERSIONS_BY_NAME = (
    DESCRIBED.where(bots.c.key == sa.bindparam("key"))
    .where(~bots.c.removed)
    .order_by(versions.c.number.desc())
)


def in_the_final(name: str) -> "sa.Select[*tuple[Any, ...]]":
    entered = DESCRIBED.join(final_entries, final_entries.c.version_id == versions.c.id)
    return entered.where(final_entries.c.final == name).order_by(final_entries.c.number)


def label_of(version: BotVersion) -> str:
    return label(version.name, version.number, version.is_house)


def versions_of(db: sa.Connection, name: str) -> Sequence[BotVersion]:
    """Returns the versions of the named bot, newest first."""
    if found := rows.fetch(db, BotVersion, _VERSIONS_BY_NAME, key=name_key(name)):
        return found
    raise NotFoundError(f"there is no bot {name[:60]}: the standings list them")


def find_version(db: sa.Connection, text: str) -> BotVersion:
    """Finds `name@3`. A bare name means the current version, or else the newest."""
    name, number = split_version(text)
    found = versions_of(db, name)
    for version in found:
        if version.number == number or (number is None and version.current):
            return version
    if number is None:
        return found[0]
    raise NotFoundError(
        f"the bot {found[0].name} has no version {number}: its newest is {found[0].number}"
    )


def own_version(db: sa.Connection, user: User, text: str) -> BotVersion:
    version = find_version(db, text)
    if version.owner_id != user.id:
        raise DeniedError(
            f"the bot {version.name} belongs to {version.owner}, and you are {user.name}"
        )
    return version


def readable_version(db: sa.Connection, user: User, text: str) -> BotVersion:
    """Finds a version whose logs and files the user may see. Staff may see all."""
    return find_version(db, text) if user.staff else own_version(db, user, text)


def bots_of(db: sa.Connection, user: User) -> list[str]:
    """Returns the names of the user's bots: the active ones first, and then by latest upload."""
    owned = sa.select(bots.c.name).join(versions).where(bots.c.owner_id == user.id)
    is_active = sa.func.max(sa.case((ACTIVE, 1), else_=0))
    order = is_active.desc(), sa.func.max(versions.c.id).desc()
    return list(db.scalars(owned.where(~bots.c.removed).group_by(bots.c.name).order_by(*order)))


def playing(db: sa.Connection) -> Sequence[BotVersion]:
    query = DESCRIBED.where(ON_THE_BOARDS, versions.c.status == Status.QUALIFIED)
    return rows.fetch(db, BotVersion, query.order_by(versions.c.id))


def usable(db: sa.Connection, ids: Sequence[int]) -> dict[int, BotVersion]:
    """Finds these versions, unless their bot was removed or their owner is disabled."""
    query = DESCRIBED.where(versions.c.id.in_(ids), ~bots.c.removed, ~users.c.disabled)
    return {version.id: version for version in rows.fetch(db, BotVersion, query)}


def house_bots(db: sa.Connection) -> Sequence[BotVersion]:
    """Returns the newest version of each house bot, even of one that was removed."""
    oldest_first = DESCRIBED.where(users.c.key == HOUSE).order_by(versions.c.id)
    return list({v.name: v for v in rows.fetch(db, BotVersion, oldest_first)}.values())


def qualifying(db: sa.Connection) -> Sequence[BotVersion]:
    waiting = DESCRIBED.where(versions.c.status == Status.QUALIFYING)
    waiting = waiting.where(~bots.c.removed, ~users.c.disabled)
    waiting = waiting.order_by(versions.c.wanted.nulls_first(), versions.c.id)
    return rows.fetch(db, BotVersion, waiting)


def stored(db: sa.Connection) -> list[StoredFiles]:
    """Lists the versions whose files are kept. A removed bot's are kept only if in a final."""
    is_finalist = versions.c.id.in_(sa.select(final_entries.c.version_id))
    kept = rows.select(StoredFiles, versions, bots).select_from(WITH_OWNERS)
    return rows.fetch(db, StoredFiles, kept.where(~bots.c.removed | is_finalist))


def stored_bytes(db: sa.Connection) -> int:
    return sum({files.digest: files.size for files in stored(db) if files.size}.values())


def add_house_bots(db: sa.Connection) -> None:
    house = User(db.execute(sa.select(users.c.id).where(users.c.key == HOUSE)).scalar_one(), HOUSE)
    for name, revision in HOUSE_BOTS.items():
        bot = rows.first(db, _Bot, _BOT_BY_NAME, key=name)
        if bot is None or (bot.owner_id == house.id and not bot.removed):
            upload = Upload(name, f"house-{name}-{revision}", (), 0)
            version, known = add_version(db, house, upload, Quota(len(HOUSE_BOTS), 1))
            if not known:
                record_qualifier(db, version.id, None, "")


def add_version(
    db: sa.Connection, user: User, upload: Upload, quota: Quota
) -> tuple[BotVersion, bool]:
    """Stores an upload. Returns its version, and whether the bot already had these files."""
    bot_id, arrived = _find_or_add_bot(db, user, upload.name), upload.arrived or now()
    _require_room_for_bot(db, user, bot_id, quota.bots)
    same = DESCRIBED.where(versions.c.bot_id == bot_id, versions.c.digest == upload.digest)
    known = rows.first(db, BotVersion, same)
    active = sa.select(versions.c.id).filter_by(bot_id=bot_id).where(ACTIVE)
    meant_to_play = db.scalar(active.order_by(versions.c.wanted.desc().nulls_last()).limit(1))
    if known is None:
        newest = db.scalar(sa.select(sa.func.max(versions.c.number)).filter_by(bot_id=bot_id))
        db.execute(
            versions.insert().values(
                bot_id=bot_id,
                number=(newest or 0) + 1,
                digest=upload.digest,
                run=list(upload.run),
                line_tables=upload.line_tables,
                size=upload.size,
                status=Status.QUALIFYING,
                submitted=arrived,
                wanted=arrived,
            )
        )
    elif known.status in (Status.QUALIFYING, Status.FAILED):
        # It may have failed for want of a runtime that is there now.
        _update(db, known.id, status=Status.QUALIFYING, wanted=arrived, reason="", size=upload.size)
    else:
        activate(db, known, quota.bots)
    held = sa.select(sa.func.sum(versions.c.size)).join(bots).where(~bots.c.removed)
    if (db.scalar(held.where(bots.c.owner_id == user.id)) or 0) > quota.storage_mb * 10**6:
        raise LimitError(
            f"your bots would take over {quota.storage_mb:,} MB: ask the organiser for more room"
        )
    if upload.note:
        noted = versions.update().filter_by(bot_id=bot_id, digest=upload.digest)
        db.execute(noted.values(note=upload.note))
    [version] = rows.fetch(db, BotVersion, same)
    is_repeat = known and known.id == meant_to_play and known.status == version.status
    if not (version.is_house or is_repeat):
        what = f"{label_of(version)}{' again' * bool(known)}, digest {version.digest}"
        history.note(db, user.actor, Action.UPLOADED, what, user.id, arrived)
    return version, known is not None


def record_qualifier(db: sa.Connection, version_id: int, failure: str | None, log: str) -> None:
    [version] = rows.fetch(db, BotVersion, DESCRIBED.where(versions.c.id == version_id))
    if version.status != Status.QUALIFYING:  # The server and the final may both have tried it.
        return
    status = Status.QUALIFIED if failure is None else Status.FAILED
    if failure is not None:
        what = f"{label_of(version)}: {one_line(failure)}"
        history.note(db, LADDER, Action.FAILED, what, version.owner_id)
        _update(db, version_id, chosen=False)
    elif not version.is_house:
        history.note(db, LADDER, Action.QUALIFIED, label_of(version), version.owner_id)
    packed = zlib.compress(log.encode(errors="replace"))
    _update(db, version_id, status=status, reason=one_line(failure or ""), log=packed, wanted=None)
    if failure is None and version.wanted:
        # An upload that was made earlier but qualifies later must not replace this one.
        earlier = (versions.c.bot_id == version.bot_id) & (versions.c.wanted < version.wanted)
        db.execute(versions.update().where(earlier).values(wanted=None))
        db.execute(versions.update().filter_by(bot_id=version.bot_id).values(current=False))
        _update(db, version_id, current=True)


def note_delay(db: sa.Connection, version_id: int, reason: str) -> None:
    """Tells the owner why a version is still qualifying."""
    waiting = versions.update().filter_by(id=version_id, status=Status.QUALIFYING)
    db.execute(waiting.values(reason=reason))


def activate(db: sa.Connection, version: BotVersion, most_bots: int) -> None:
    if version.status not in PROVEN:
        raise ArenaError(f"version {label_of(version)} has not qualified: choose one that has")
    owner = User(version.owner_id, version.owner, reference=version.reference)
    _require_room_for_bot(db, owner, version.bot_id, most_bots)
    retire(db, version.bot_id)
    _update(db, version.id, current=True)
    latest = db.scalar(sa.select(sa.func.max(matches.c.id))) or 0
    if version.status == Status.BENCHED:
        _update(db, version.id, status=Status.QUALIFIED, reason="", forgiven_match_id=latest)
    if version.status == Status.BENCHED or not version.current:
        # Its owner may have chosen it for its luck so far, so it is rated afresh.
        _update(db, version.id, fresh_after=latest)


def bench(db: sa.Connection, version: BotVersion, reason: str) -> None:
    _update(db, version.id, status=Status.BENCHED, reason=one_line(reason))
    what = f"{label_of(version)}: {one_line(reason)}"
    history.note(db, LADDER, Action.BENCHED, what, version.owner_id)


def note_pace(
    db: sa.Connection, version_id: int, report: BotReport, games: int, overhead: float = 0.0
) -> None:
    """Averages a match's timings into the version's, with half the weight on the new ones.

    `overhead` is time that more games would not add to, so it counts as part of the start.
    """
    start = min(report.awaited_seconds, report.start_seconds + overhead)
    latest = {"start_seconds": start, "game_seconds": (report.awaited_seconds - start) / games}
    means = {key: (sa.func.coalesce(versions.c[key], x) + x) / 2 for key, x in latest.items()}
    _update(db, version_id, **means)


def retire(db: sa.Connection, bot_id: int) -> None:
    db.execute(versions.update().filter_by(bot_id=bot_id).values(current=False, wanted=None))


def retire_version(db: sa.Connection, version: BotVersion) -> None:
    """Retires only this version, so that one which is qualifying still takes over."""
    _update(db, version.id, current=False)


def remove(db: sa.Connection, bot_id: int) -> None:
    retire(db, bot_id)
    db.execute(bots.update().filter_by(id=bot_id).values(removed=True))


def _find_or_add_bot(db: sa.Connection, user: User, name: str) -> int:
    key = name_key(name)
    bot = rows.first(db, _Bot, _BOT_BY_NAME, key=key)
    if bot is None:
        added = bots.insert().values(name=name, key=key, owner_id=user.id)
        return int(db.execute(added.returning(bots.c.id)).scalar_one())
    if bot.owner_id != user.id or bot.removed:
        taken = f"the name {name} is taken: choose another"
        raise DeniedError(f"{taken} with --name", on_site=taken)
    return bot.id


def _require_room_for_bot(db: sa.Connection, user: User, bot_id: int, most: int) -> None:
    active = rows.fetch(db, BotVersion, DESCRIBED.where(bots.c.owner_id == user.id, ACTIVE))
    names = sorted({version.name for version in active})
    is_full = len(names) >= most and not user.reference
    if is_full and all(version.bot_id != bot_id for version in active):
        limit = f"the limit is {most} active bots for each owner, and you have {', '.join(names)}"
        raise LimitError(
            f"{limit}: submit under one of those names, or `durak retire` one",
            on_site=f"{limit}: upload a new version of one of those, or retire one",
        )


def _update(db: sa.Connection, version_id: int, **values: object) -> None:
    db.execute(versions.update().where(versions.c.id == version_id).values(values))
