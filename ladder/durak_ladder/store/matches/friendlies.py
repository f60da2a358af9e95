"""Keeps visitors' games for a while, so that their addresses outlast the server."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.names import name_key, split_version
from durak_ladder.store.db import rows
from durak_ladder.store.db.schema import bots, friendlies, now

KEPT_FOR = timedelta(days=30)
MOST_KEPT = 20_000


class StoredFriendly(NamedTuple):
    key: str
    """The secret part of the game's address."""
    started: datetime
    rivals: Sequence[str]
    ending: str = ""
    record: str | None = None
    """A game that was called off has an ending, but no record."""

    @property
    def kept_until(self) -> datetime:
        return self.started + KEPT_FOR


def keep(db: sa.Connection, game: StoredFriendly) -> None:
    """Stores a game in its present state, and forgets the games that are past the limits."""
    if not db.execute(friendlies.update().filter_by(key=game.key).values(game._asdict())).rowcount:
        added = friendlies.insert().values(game._asdict()).returning(friendlies.c.id)
        is_surplus = friendlies.c.id <= db.execute(added).scalar_one() - MOST_KEPT
        db.execute(friendlies.delete().where(is_surplus | ~_is_recent()))


def find(db: sa.Connection, key: str) -> StoredFriendly | None:
    kept = rows.select(StoredFriendly, friendlies).where(_is_recent())
    return rows.first(db, StoredFriendly, kept.filter_by(key=key))


def has_removed_rival(db: sa.Connection, game: StoredFriendly) -> bool:
    keys = [name_key(split_version(rival)[0]) for rival in game.rivals]
    return any(db.scalars(sa.select(bots.c.removed).where(bots.c.key.in_(keys))))


def _is_recent() -> sa.ColumnElement[bool]:
    return friendlies.c.started > now() - KEPT_FOR
