"""Which bot an upload goes to, where its name is only that of its file or in its bot.toml."""

from collections.abc import Iterator
from enum import StrEnum, auto
from itertools import count

import sqlalchemy as sa

from durak_ladder.names import MAX_NAME, name_key, without_owner_marks
from durak_ladder.store.db.schema import bots, versions
from durak_ladder.store.people.users import User


class Naming(StrEnum):
    """Stored in the inbox, so the values never change."""

    EXACT = auto()
    """The author typed the name, and gets no other."""
    DEFAULT = auto()
    """Many authors have a `bot.py`. Each gets a bot for it, and the same one every time."""
    NEW = auto()
    """The author wants one more bot."""


def name_for(db: sa.Connection, user: User, wanted: str, naming: Naming, digest: str) -> str:
    def suits(name: str) -> bool:
        bot = db.execute(sa.select(bots).filter_by(key=name_key(name))).first()
        if bot is None:
            return True
        if bot.owner_id != user.id or bot.removed:
            return False
        # A new bot that has these very files is this upload, sent twice.
        same = sa.select(versions.c.id).filter_by(bot_id=bot.id, digest=digest)
        return naming is Naming.DEFAULT or db.scalar(same) is not None

    return wanted if naming is Naming.EXACT else next(filter(suits, _choices(wanted, user.name)))


def _choices(wanted: str, owner: str) -> Iterator[str]:
    """`bot`, `bot-ann`, `bot-ann-2` and so on. A name is never freed, so an answer stays."""
    yield wanted
    owner = "-".join(without_owner_marks(owner).split())[: MAX_NAME // 2]
    for number in count(1):
        ending = f"-{owner}" if number == 1 else f"-{owner}-{number}"
        yield wanted[: MAX_NAME - len(ending)].rstrip() + ending
