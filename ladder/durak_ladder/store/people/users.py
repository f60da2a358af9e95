"""Stores users, and issues and checks their tokens. Only the hashes of tokens are kept."""

import hashlib
import secrets
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.errors import DeniedError, DisabledError, LadderError, NotFoundError, TokenError
from durak_ladder.names import OWNER_MARKS, checked_name, name_key
from durak_ladder.store.db import rows
from durak_ladder.store.db.database import Store
from durak_ladder.store.db.schema import HOUSE, members, uploads, users
from durak_ladder.store.people import history
from durak_ladder.store.people.history import HOUR, ORGANISER, Action
from durak_referee.errors import ArenaError

TOKEN_PREFIX = "durak_"


class User(NamedTuple):
    """A user is an owner of bots, and may be a team."""

    id: int
    name: str
    member: str = ""
    """This names the member whose token was used. It must reach no public page or log."""
    reference: bool = False
    staff: bool = False
    extended_to: datetime | None = None

    @property
    def actor(self) -> str:
        return self.member or self.name

    def may_read(self, owner_id: int) -> bool:
        """Says whether this user may see an owner's logs, files and notes."""
        return self.staff or self.id == owner_id


class Account(NamedTuple):
    """An account is what the organiser sees of a user."""

    id: int
    name: str
    disabled: bool
    created: datetime
    reference: bool
    staff: bool
    extended_to: datetime | None

    @property
    def state(self) -> str:
        role = "staff" if self.staff else "reference" if self.reference else "active"
        return "disabled" if self.disabled else role

    def as_user(self, member: str = "") -> User:
        return User(self.id, self.name, member, self.reference, self.staff, self.extended_to)


_ACCOUNTS = rows.select(Account, users)
_NOT_HOUSE = users.c.key != HOUSE


def add_user(
    db: sa.Connection, name: str, reference: bool = False, staff: bool = False, by: str = ORGANISER
) -> str:
    """Adds a user with a token of their own, and returns the token."""
    token = new_token()
    add_owner(db, name, by, reference=reference or staff, staff=staff, token_hash=hash_of(token))
    return token


def add_owner(db: sa.Connection, name: str, by: str = ORGANISER, **values: object) -> int:
    name = checked_name(name, OWNER_MARKS)
    if db.scalar(sa.select(users.c.id).where(users.c.key == name_key(name))):
        raise LadderError(
            f"the name {name} is taken: choose another, or replace that user's token",
            on_site=f"the name {name} is taken: choose another, or sign in if it is yours",
        )
    added = users.insert().values(name=name, key=name_key(name), **values)
    user_id: int = db.execute(added.returning(users.c.id)).scalar_one()
    history.note(
        db, by, Action.ADDED, f"{name}, as staff" if values.get("staff") else name, user_id
    )
    return user_id


def find_user(db: sa.Connection, name: str) -> Account:
    """A former name finds a user too, until somebody else takes it."""
    if account := _named(db, name) or _named(db, new_names(db).get(name_key(name), name)):
        return account
    missing = f"there is no user {name[:60]}"
    raise NotFoundError(f"{missing}: `durak user list` shows them", on_site=missing)


def _named(db: sa.Connection, name: str) -> Account | None:
    return rows.first(db, Account, _ACCOUNTS.where(users.c.key == name_key(name), _NOT_HOUSE))


def new_names(db: sa.Connection) -> dict[str, str]:
    """Maps the key of each former name to the present name of the user who had it last."""
    renames = reversed(history.latest(db, [Action.RENAMED], None))
    return {name_key(change.subject): change.team or "" for change in renames}


def account_of(db: sa.Connection, user_id: int) -> Account:
    if account := rows.first(db, Account, _ACCOUNTS.where(users.c.id == user_id, _NOT_HOUSE)):
        return account
    raise NotFoundError(f"there is no team {user_id}")


def former_names(db: sa.Connection, user_id: int) -> list[str]:
    return [change.subject for change in history.latest(db, [Action.RENAMED], None, user_id)]


def rename(db: sa.Connection, name: str, new_name: str, by: str = ORGANISER) -> str:
    """Renames a user, who keeps their bots and tokens. Returns a sentence that says so."""
    account, new_name = find_user(db, name), checked_name(new_name, OWNER_MARKS)
    if db.scalar(sa.select(users.c.id).filter_by(key=name_key(new_name))) not in (None, account.id):
        raise LadderError(f"the name {new_name} is taken: choose another")
    if new_name != account.name:
        update(db, account, by, Action.RENAMED, account.name, name=new_name, key=name_key(new_name))
    return f"The team is now called {new_name}, and keeps its bots and tokens."


def replace_token(db: sa.Connection, name: str, by: str = ORGANISER) -> str:
    account, token = find_user(db, name), new_token()
    update(db, account, by, Action.REPLACED_TOKEN, account.name, token_hash=hash_of(token))
    return token


def set_disabled(db: sa.Connection, name: str, disabled: bool) -> Account:
    account, action = find_user(db, name), Action.DISABLED if disabled else Action.ENABLED
    update(db, account, ORGANISER, action, account.name, disabled=disabled)
    return account


def list_users(db: sa.Connection) -> list[Account]:
    return rows.fetch(db, Account, _ACCOUNTS.where(_NOT_HOUSE).order_by(users.c.key))


def competitors(db: sa.Connection) -> list[Account]:
    return [account for account in list_users(db) if not (account.disabled or account.reference)]


def authenticate(db: sa.Connection, token: str | None) -> User:
    if not token:
        raise TokenError("this needs your token: run `durak login`, or set DURAK_TOKEN")
    hashed = hash_of(token.strip())
    holder = sa.select(members.c.user_id, members.c.name).filter_by(token_hash=hashed)
    team_id, member = db.execute(holder).first() or (None, "")
    theirs = users.c.id == team_id if team_id else users.c.token_hash == hashed
    account = rows.first(db, Account, _ACCOUNTS.where(theirs))
    if account is None:
        raise TokenError(
            "this token is wrong or was replaced: copy it again, or ask the organiser for a new one"
        )
    if account.disabled:
        raise DisabledError(
            f"the user {account.name} is disabled, and their bots do not play: ask the organiser"
        )
    return account.as_user(member)


def require_room_for_an_upload(db: sa.Connection, user: User, per_hour: int, at: datetime) -> None:
    lately = sa.select(uploads.c.at).filter_by(user_id=user.id).where(uploads.c.at > at - HOUR)
    history.require_under_limit(db.scalars(lately).all(), per_hour, "uploads", at)


def count_upload(db: sa.Connection, user: User, at: datetime) -> None:
    db.execute(uploads.delete().filter_by(user_id=user.id).where(uploads.c.at < at - HOUR))
    db.execute(uploads.insert().values(user_id=user.id, at=at))


def update(
    db: sa.Connection, account: Account, by: str, action: Action, subject: str, **values: object
) -> None:
    """Changes a user's columns, and notes in the history who did it."""
    if account.staff and by != ORGANISER:  # Otherwise one of them could act as another.
        raise DeniedError(f"only the organiser can change {account.name}, who is staff")
    db.execute(users.update().filter_by(id=account.id).values(values))
    history.note(db, by, action, subject, account.id)


def new_token() -> str:
    return TOKEN_PREFIX + secrets.token_hex(24)


def hash_of(token: str) -> str:
    # A token is 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def ladder_id(db: sa.Connection) -> str:
    """Returns a short id for this ladder. It comes from the time of creation, so never changes."""
    made = db.execute(sa.select(users.c.created).where(users.c.key == HOUSE)).scalar_one()
    return hash_of(made.isoformat())[:8]


def knows_token(db: sa.Connection, token: str) -> bool:
    """Says whether any user or member has this token, even one who is disabled."""
    holders = (sa.select(t.c.id).filter_by(token_hash=hash_of(token)) for t in (users, members))
    return db.scalar(sa.union_all(*holders)) is not None


def issue_token(
    store: Store, make: Callable[[sa.Connection], str], show: Callable[[str], None]
) -> None:
    """Stores the token that `make` creates, and shows it. If `show` fails, all is undone."""
    with store.write() as db:
        before = {
            table: {row.id: row.token_hash for row in db.execute(table.select())}
            for table in (users, members)
        }
        token = make(db)
        line_id = history.newest_id(db)
    try:
        show(token)
    except ArenaError as error:
        try:
            with store.write() as db:
                history.delete(db, line_id)
                for table, hashes in before.items():
                    _undo_token(db, table, hashes, token)
        except ArenaError:
            raise ArenaError(f"{error}. The new token works all the same: {token}") from None
        raise ArenaError(f"{error}. Nothing has changed") from None


def _undo_token(db: sa.Connection, table: sa.Table, hashes: dict[int, str], token: str) -> None:
    holder = db.scalar(sa.select(table.c.id).filter_by(token_hash=hash_of(token)))
    if holder in hashes:
        db.execute(table.update().filter_by(id=holder).values(token_hash=hashes[holder]))
    elif holder:
        db.execute(table.delete().filter_by(id=holder))
