"""Bots and their versions: finding them, and every change of their state."""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import sqlalchemy as sa

from durak_ladder.store.names import label, name_key, split_version
from durak_ladder.store.schema import HOUSE, Status, bots, matches, now, users, versions
from durak_ladder.store.users import User
from durak_referee.bots import HOUSE_BOTS
from durak_referee.errors import ArenaError, DeniedError, LimitError, NotFoundError
from durak_referee.text import one_line

Row: TypeAlias = "sa.Row[*tuple[Any, ...]]"

DESCRIBED = sa.select(
    *(column for column in versions.c if column.name != "log"),
    bots.c.name,
    bots.c.owner_id,
    bots.c.removed,
    users.c.name.label("owner"),
    (users.c.key == HOUSE).label("is_house"),
).select_from(versions.join(bots).join(users))
"""Versions with their bots and owners."""

PROVEN = (Status.QUALIFIED, Status.BENCHED)
ON_THE_BOARDS = versions.c.current & ~users.c.disabled
ACTIVE = versions.c.current | versions.c.wanted.is_not(None)
"""On the boards, or qualifying in order to be."""
_HOLDS_FILES = (versions.c.status != Status.FAILED) & ~bots.c.removed
_NAMED = (
    DESCRIBED.where(bots.c.key == sa.bindparam("key"))
    .where(~bots.c.removed)
    .order_by(versions.c.number.desc())
)


class Upload(NamedTuple):
    name: str
    digest: str
    run: Sequence[str]
    size: int


class Quota(NamedTuple):
    bots: int
    storage_mb: int


def label_of(version: Row) -> str:
    return label(version.name, version.number, version.is_house)


def versions_of(db: sa.Connection, name: str) -> Sequence[Row]:
    """Newest first."""
    if found := db.execute(_NAMED, {"key": name_key(name)}).all():
        return found
    raise NotFoundError(f"there is no bot {name[:60]}: the standings list them")


def find_version(db: sa.Connection, text: str) -> Row:
    """`name@3`, or for a bare name the current version, or else the newest."""
    name, number = split_version(text)
    found = versions_of(db, name)
    for version in found:
        if version.number == number or (number is None and version.current):
            return version
    if number is None:
        return found[0]
    raise NotFoundError(f"{found[0].name} has no version {number}: its newest is {found[0].number}")


def own_version(db: sa.Connection, user: User, text: str) -> Row:
    version = find_version(db, text)
    if version.owner_id != user.id:
        raise DeniedError(f"{version.name} belongs to {version.owner}, and you are {user.name}")
    return version


def playing(db: sa.Connection) -> Sequence[Row]:
    fit = DESCRIBED.where(ON_THE_BOARDS, versions.c.status == Status.QUALIFIED)
    return db.execute(fit.order_by(versions.c.id)).all()


def qualifying(db: sa.Connection) -> Sequence[Row]:
    waiting = DESCRIBED.where(versions.c.status == Status.QUALIFYING)
    waiting = waiting.where(~bots.c.removed, ~users.c.disabled)
    return db.execute(waiting.order_by(versions.c.wanted.nulls_first(), versions.c.id)).all()


def stored_digests(db: sa.Connection) -> set[str]:
    return set(db.scalars(sa.select(versions.c.digest).join(bots).where(_HOLDS_FILES)))


def add_house_bots(db: sa.Connection) -> None:
    house = User(db.execute(sa.select(users.c.id).where(users.c.key == HOUSE)).scalar_one(), HOUSE)
    for name, revision in HOUSE_BOTS.items():
        bot = db.execute(sa.select(bots).where(bots.c.key == name)).first()
        if bot is None or (bot.owner_id == house.id and not bot.removed):
            upload = Upload(name, f"house-{name}-{revision}", (), 0)
            version, known = add_version(db, house, upload, Quota(len(HOUSE_BOTS), 1))
            if not known:
                record_qualifier(db, version.id, None, "")


def add_version(db: sa.Connection, user: User, upload: Upload, quota: Quota) -> tuple[Row, bool]:
    """Returns the version, and whether the bot had these files before."""
    bot_id = _own_bot(db, user, upload.name)
    _check_room(db, user, bot_id, quota.bots)
    same = DESCRIBED.where(versions.c.bot_id == bot_id, versions.c.digest == upload.digest)
    known = db.execute(same).first()
    if known is None:
        newest = db.scalar(sa.select(sa.func.max(versions.c.number)).filter_by(bot_id=bot_id))
        db.execute(
            versions.insert().values(
                bot_id=bot_id,
                number=(newest or 0) + 1,
                digest=upload.digest,
                run=list(upload.run),
                size=upload.size,
                status=Status.QUALIFYING,
                wanted=now(),
            )
        )
    elif known.status in (Status.QUALIFYING, Status.FAILED):
        # It may have failed for want of a runtime that is there now.
        _set(db, known.id, status=Status.QUALIFYING, wanted=now(), reason="")
    else:
        activate(db, known, quota.bots)
    held = sa.select(sa.func.sum(versions.c.size)).join(bots).where(_HOLDS_FILES)
    if (db.scalar(held.where(bots.c.owner_id == user.id)) or 0) > quota.storage_mb * 10**6:
        raise LimitError(
            f"your bots would take over {quota.storage_mb:,} MB: ask the organiser for more room"
        )
    return db.execute(same).one(), known is not None


def record_qualifier(db: sa.Connection, version_id: int, failure: str | None, log: str) -> None:
    version = db.execute(DESCRIBED.where(versions.c.id == version_id)).one()
    status = Status.QUALIFIED if failure is None else Status.FAILED
    packed = zlib.compress(log.encode(errors="replace"))
    _set(db, version_id, status=status, reason=one_line(failure or ""), log=packed, wanted=None)
    if failure is None and version.wanted:
        # An upload that was made earlier but qualifies later must not take its place.
        earlier = (versions.c.bot_id == version.bot_id) & (versions.c.wanted < version.wanted)
        db.execute(versions.update().where(earlier).values(wanted=None))
        db.execute(versions.update().filter_by(bot_id=version.bot_id).values(current=False))
        _set(db, version_id, current=True)


def activate(db: sa.Connection, version: Row, most_bots: int) -> None:
    if version.status not in PROVEN:
        raise ArenaError(f"{label_of(version)} has not qualified: choose a version that has")
    _check_room(db, User(version.owner_id, version.owner), version.bot_id, most_bots)
    retire(db, version.bot_id)
    _set(db, version.id, current=True)
    latest = db.scalar(sa.select(sa.func.max(matches.c.id))) or 0
    if version.status == Status.BENCHED:
        _set(db, version.id, status=Status.QUALIFIED, reason="", forgiven_match_id=latest)
    if version.status == Status.BENCHED or not version.current:
        # Its owner may have chosen it for its luck so far, so it is rated afresh.
        _set(db, version.id, fresh_after=latest)


def bench(db: sa.Connection, version_id: int, reason: str) -> None:
    _set(db, version_id, status=Status.BENCHED, reason=one_line(reason))


def retire(db: sa.Connection, bot_id: int) -> None:
    db.execute(versions.update().filter_by(bot_id=bot_id).values(current=False, wanted=None))


def remove(db: sa.Connection, bot_id: int) -> None:
    retire(db, bot_id)
    db.execute(bots.update().filter_by(id=bot_id).values(removed=True))


def _own_bot(db: sa.Connection, user: User, name: str) -> int:
    key = name_key(name)
    bot = db.execute(sa.select(bots).where(bots.c.key == key)).first()
    if bot is None:
        added = bots.insert().values(name=name, key=key, owner_id=user.id)
        return int(db.execute(added.returning(bots.c.id)).scalar_one())
    if bot.owner_id != user.id or bot.removed:
        raise DeniedError(f"the name {name} is taken: choose another, with --name or in bot.toml")
    return int(bot.id)


def _check_room(db: sa.Connection, user: User, bot_id: int, most: int) -> None:
    rows = db.execute(DESCRIBED.where(bots.c.owner_id == user.id, ACTIVE)).all()
    names = sorted({row.name for row in rows})
    if len(names) >= most and all(row.bot_id != bot_id for row in rows):
        raise LimitError(
            f"the limit is {most} active bots for each owner, and you have {', '.join(names)}: "
            "submit under one of those names, or `durak retire` one"
        )


def _set(db: sa.Connection, version_id: int, **values: object) -> None:
    db.execute(versions.update().where(versions.c.id == version_id).values(values))
