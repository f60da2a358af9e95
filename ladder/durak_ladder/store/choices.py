"""Which version each owner would enter in the final."""

import sqlalchemy as sa

from durak_ladder.store import rows
from durak_ladder.store.schema import HOUSE, Status, bots, users, versions
from durak_ladder.store.versions import DESCRIBED, PROVEN, BotVersion, label_of
from durak_referee.errors import ArenaError

_ABLE = DESCRIBED.where(users.c.key != HOUSE, ~users.c.reference, ~users.c.disabled).where(
    ~bots.c.removed
)
# Worst first. A benched version is still better than none.
_CANDIDATES = _ABLE.where(
    versions.c.status.in_(PROVEN), versions.c.current | versions.c.chosen
).order_by(
    versions.c.chosen, versions.c.status == Status.QUALIFIED, versions.c.submitted, versions.c.id
)


def entries(db: sa.Connection) -> dict[int, BotVersion]:
    """By owner: the version that they chose, or else their newest that is playing."""
    return {version.owner_id: version for version in rows.fetch(db, BotVersion, _CANDIDATES)}


def entry_of(db: sa.Connection, user_id: int) -> BotVersion | None:
    theirs = rows.fetch(db, BotVersion, _CANDIDATES.where(users.c.id == user_id))
    return theirs[-1] if theirs else None


def choice_of(db: sa.Connection, user_id: int) -> BotVersion | None:
    """It is the entry once it has qualified."""
    return rows.first(db, BotVersion, _ABLE.where(users.c.id == user_id, versions.c.chosen))


def labels_of(db: sa.Connection, user_id: int) -> tuple[str, str]:
    """Of the owner's entry and of their choice, each empty if there is none."""
    entry, chosen = entry_of(db, user_id), choice_of(db, user_id)
    return label_of(entry) if entry else "", label_of(chosen) if chosen else ""


def choose(db: sa.Connection, user_id: int, version: BotVersion | None) -> None:
    """None goes back to the newest."""
    if version and version.status == Status.FAILED:
        raise ArenaError(f"version {label_of(version)} failed to qualify: choose another")
    if version and version.reference:
        raise ArenaError("a reference bot needs no choosing: all that are playing join the final")
    theirs = versions.c.bot_id.in_(sa.select(bots.c.id).filter_by(owner_id=user_id))
    db.execute(versions.update().where(theirs, versions.c.chosen).values(chosen=False))
    if version:
        db.execute(versions.update().filter_by(id=version.id).values(chosen=True))
