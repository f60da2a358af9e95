"""Users and their tokens, of which only hashes are kept."""

import hashlib
import secrets
from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.errors import LimitError, NotFoundError, TokenError
from durak_ladder.store import rows
from durak_ladder.store.names import checked_name, name_key
from durak_ladder.store.schema import HOUSE, now, uploads, users
from durak_referee.errors import ArenaError


class User(NamedTuple):
    id: int
    name: str


class Account(NamedTuple):
    """What the organiser knows of a user."""

    id: int
    name: str
    disabled: bool
    created: datetime


_ACCOUNTS = rows.select(Account, users)


def add_user(db: sa.Connection, name: str) -> str:
    """Returns the token."""
    name = checked_name(name)
    if db.scalar(sa.select(users.c.id).where(users.c.key == name_key(name))):
        raise ArenaError(f"the name {name} is taken: choose another, or replace that user's token")
    db.execute(users.insert().values(name=name, key=name_key(name)))
    return replace_token(db, name)


def replace_token(db: sa.Connection, name: str) -> str:
    token = f"durak_{secrets.token_hex(24)}"
    _update(db, name, token_hash=_hash(token))
    return token


def set_disabled(db: sa.Connection, name: str, disabled: bool) -> None:
    _update(db, name, disabled=disabled)


def list_users(db: sa.Connection) -> list[Account]:
    return rows.fetch(db, Account, _ACCOUNTS.where(users.c.key != HOUSE).order_by(users.c.key))


def authenticate(db: sa.Connection, token: str | None) -> User:
    if not token:
        raise TokenError("this needs your token: run `durak login`, or set DURAK_TOKEN")
    account = rows.first(db, Account, _ACCOUNTS.where(users.c.token_hash == _hash(token.strip())))
    if account is None:
        raise TokenError("this token is wrong or was replaced: ask the organiser for a new one")
    if account.disabled:
        raise TokenError(f"the user {account.name} is disabled: ask the organiser")
    return User(account.id, account.name)


def count_upload(db: sa.Connection, user: User, per_hour: int) -> None:
    hour_ago = now() - timedelta(hours=1)
    db.execute(uploads.delete().where(uploads.c.at < hour_ago))
    times = db.scalars(sa.select(uploads.c.at).where(uploads.c.user_id == user.id)).all()
    if len(times) >= per_hour:
        minutes = (sorted(times)[-per_hour] - hour_ago) // timedelta(minutes=1) + 1
        raise LimitError(f"the limit is {per_hour} uploads an hour: try again in {minutes} min")
    db.execute(uploads.insert().values(user_id=user.id))


def _update(db: sa.Connection, name: str, **values: object) -> None:
    named = (users.c.key == name_key(name)) & (users.c.key != HOUSE)
    if not db.execute(users.update().where(named).values(values)).rowcount:
        raise NotFoundError(f"there is no user {name}: `durak user list` shows them")


def _hash(token: str) -> str:
    # A token is 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
