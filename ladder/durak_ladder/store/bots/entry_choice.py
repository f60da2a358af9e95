"""Decides which version each owner enters in the final.

The entry follows from what the owner sent, and from whether it qualified. Results on the ladder
play no part, because they depend on when the matches happen to be played.
"""

from collections.abc import Iterable

import sqlalchemy as sa

from durak_ladder.store.bots.versions import (
    ACTIVE,
    DESCRIBED,
    PROVEN,
    BotVersion,
    in_the_final,
    label_of,
)
from durak_ladder.store.db import rows
from durak_ladder.store.db.schema import HOUSE, SEASON, Status, bots, users, versions
from durak_referee.errors import ArenaError

_COMPETING = DESCRIBED.where(users.c.key != HOUSE, ~users.c.reference, ~users.c.disabled)
_CANDIDATES = _COMPETING.where(~bots.c.removed, ACTIVE | versions.c.chosen)
_QUALIFIED = _CANDIDATES.where(versions.c.status.in_(PROVEN))


def entries(db: sa.Connection) -> dict[int, BotVersion]:
    """Returns the entries by owner: the chosen version, or else the newest on the boards."""
    return _entries_among(rows.fetch(db, BotVersion, _QUALIFIED))


def entry_of(db: sa.Connection, user_id: int) -> BotVersion | None:
    owned = rows.fetch(db, BotVersion, _QUALIFIED.where(users.c.id == user_id))
    return _entries_among(owned).get(user_id)


def prospective_entry_of(db: sa.Connection, user_id: int) -> BotVersion | None:
    """Returns what the owner's entry will be if all their qualifying versions pass."""
    query = _CANDIDATES.where(users.c.id == user_id).order_by(versions.c.wanted.nulls_first())
    owned = rows.fetch(db, BotVersion, query)
    will_play = {v.bot_id: v for v in owned if v.current or v.wanted}
    return _entries_among([*will_play.values(), *(v for v in owned if v.chosen)]).get(user_id)


def frozen_entry_of(db: sa.Connection, user_id: int) -> BotVersion | None:
    return rows.first(db, BotVersion, in_the_final(SEASON).where(users.c.id == user_id))


def has_changed_since_the_freeze(db: sa.Connection, user_id: int) -> bool:
    """Says whether the owner has sent something that the frozen final does not include."""
    frozen = frozen_entry_of(db, user_id)
    if frozen and frozen.removed:  # The organiser made that change, not the owner.
        return False
    entry = prospective_entry_of(db, user_id)
    return (entry and entry.id) != (frozen and frozen.id)


def choice_of(db: sa.Connection, user_id: int) -> BotVersion | None:
    """Returns the version that the owner chose. It is the entry once it has qualified."""
    return rows.first(db, BotVersion, _CANDIDATES.where(users.c.id == user_id, versions.c.chosen))


def _entries_among(candidates: Iterable[BotVersion]) -> dict[int, BotVersion]:
    return {v.owner_id: v for v in sorted(candidates, key=lambda v: (v.chosen, v.submitted, v.id))}


def choose(db: sa.Connection, user_id: int, version: BotVersion | None) -> None:
    """Stores the owner's choice. With None, the newest version is the entry again."""
    if version and version.status == Status.FAILED:
        raise ArenaError(f"version {label_of(version)} failed to qualify: choose another")
    if version and version.reference:
        raise ArenaError("a reference bot needs no choosing: all that are playing join the final")
    owned = versions.c.bot_id.in_(sa.select(bots.c.id).filter_by(owner_id=user_id))
    db.execute(versions.update().where(owned, versions.c.chosen).values(chosen=False))
    if version:
        db.execute(versions.update().filter_by(id=version.id).values(chosen=True))
