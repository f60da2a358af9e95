"""Which version each owner enters in the final.

That follows from what the owner sent and from whether it qualified. How a version fares on the
ladder, which depends on when its matches are played, has no part in it.
"""

from collections.abc import Iterable

import sqlalchemy as sa

from durak_ladder.store.bots.versions import ACTIVE, DESCRIBED, PROVEN, BotVersion, label_of
from durak_ladder.store.db import rows
from durak_ladder.store.db.schema import HOUSE, Status, bots, final_entries, users, versions
from durak_referee.errors import ArenaError

_ABLE = DESCRIBED.where(users.c.key != HOUSE, ~users.c.reference, ~users.c.disabled).where(
    ~bots.c.removed, ACTIVE | versions.c.chosen
)
_PROVEN = _ABLE.where(versions.c.status.in_(PROVEN))


def entries(db: sa.Connection) -> dict[int, BotVersion]:
    """By owner: the version that they chose, or else their newest that is on the boards."""
    return _best(rows.fetch(db, BotVersion, _PROVEN))


def entry_of(db: sa.Connection, user_id: int) -> BotVersion | None:
    return _best(rows.fetch(db, BotVersion, _PROVEN.where(users.c.id == user_id))).get(user_id)


def heir_of(db: sa.Connection, user_id: int) -> BotVersion | None:
    """The owner's entry if all their versions that are qualifying pass."""
    in_turn = _ABLE.where(users.c.id == user_id).order_by(versions.c.wanted.nulls_first())
    theirs = rows.fetch(db, BotVersion, in_turn)
    will_play = {v.bot_id: v for v in theirs if v.current or v.wanted}
    return _best([*will_play.values(), *(v for v in theirs if v.chosen)]).get(user_id)


def frozen_entry_of(db: sa.Connection, user_id: int) -> BotVersion | None:
    entered = DESCRIBED.join(final_entries, final_entries.c.version_id == versions.c.id)
    return rows.first(db, BotVersion, entered.where(users.c.id == user_id))


def has_changed_since_the_freeze(db: sa.Connection, user_id: int) -> bool:
    """Whether the owner has sent something that the frozen final does not take into account."""
    frozen = frozen_entry_of(db, user_id)
    if frozen and frozen.removed:  # that change is the organiser's
        return False
    heir = heir_of(db, user_id)
    return (heir and heir.id) != (frozen and frozen.id)


def choice_of(db: sa.Connection, user_id: int) -> BotVersion | None:
    """It is the entry once it has qualified."""
    return rows.first(db, BotVersion, _ABLE.where(users.c.id == user_id, versions.c.chosen))


def _best(candidates: Iterable[BotVersion]) -> dict[int, BotVersion]:
    return {v.owner_id: v for v in sorted(candidates, key=lambda v: (v.chosen, v.submitted, v.id))}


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
