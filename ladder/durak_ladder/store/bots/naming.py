"""Decides which of an owner's bots an upload belongs to."""

from collections.abc import Iterator
from enum import StrEnum, auto
from itertools import count

import sqlalchemy as sa

from durak_ladder.names import MAX_NAME, name_key, without_owner_marks
from durak_ladder.store.db.schema import bots, versions
from durak_ladder.store.people.users import User, former_names


class Naming(StrEnum):
    """Says how an upload's name is meant. Tickets store the values, so they never change."""

    EXACT = auto()
    """The author typed the name, and gets no other."""
    DEFAULT = auto()
    """The name is the file's or bot.toml's. Each owner gets a bot for it, always the same one."""
    NEW = auto()
    """The author wants a further bot, and not a new version of one."""


def name_for(db: sa.Connection, user: User, wanted: str, naming: Naming, digest: str) -> str:
    def is_free(name: str) -> bool:
        return db.scalar(sa.select(bots.c.id).filter_by(key=name_key(name))) is None

    def is_meant(name: str) -> bool:
        bot = db.execute(sa.select(bots).filter_by(key=name_key(name))).first()
        if bot is None or bot.owner_id != user.id or bot.removed:
            return False
        # If the "new" bot has these very files, then this upload was sent twice.
        same = sa.select(versions.c.id).filter_by(bot_id=bot.id, digest=digest)
        return naming is Naming.DEFAULT or db.scalar(same) is not None

    if naming is Naming.EXACT:
        return wanted
    # A renamed owner's bot may carry a former name.
    names = [
        next(name for name in _candidate_names(wanted, owner) if is_free(name) or is_meant(name))
        for owner in (user.name, *former_names(db, user.id))
    ]
    return next(filter(is_meant, names), names[0])


def _candidate_names(wanted: str, owner: str) -> Iterator[str]:
    """Yields `bot`, `bot-ann`, `bot-ann-2` and so on. Names are never freed, so a choice lasts."""
    yield wanted
    owner = "-".join(without_owner_marks(owner).split())[: MAX_NAME // 2]
    for number in count(1):
        ending = f"-{owner}" if number == 1 else f"-{owner}-{number}"
        yield wanted[: MAX_NAME - len(ending)].rstrip() + ending
