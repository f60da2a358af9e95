"""Tells this ladder, and its tokens, from those of another."""

import sqlalchemy as sa

from durak_ladder.store.schema import HOUSE, members, users
from durak_ladder.store.users import hash_of


def mark_of(db: sa.Connection) -> str:
    """A short word that stays the same for life, as it follows from when the ladder was made."""
    made = db.execute(sa.select(users.c.created).where(users.c.key == HOUSE)).scalar_one()
    return hash_of(made.isoformat())[:8]


def knows_token(db: sa.Connection, token: str) -> bool:
    """Whether a user or a member has this token, even one who is disabled."""
    holders = (sa.select(t.c.id).filter_by(token_hash=hash_of(token)) for t in (users, members))
    return db.scalar(sa.union_all(*holders)) is not None
