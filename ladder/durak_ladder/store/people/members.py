"""Stores the members of teams. Each member has a token, which acts for the team."""

from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.errors import NotFoundError
from durak_ladder.names import name_key
from durak_ladder.store.db import rows
from durak_ladder.store.db.schema import members, users
from durak_ladder.store.people import history
from durak_ladder.store.people.history import ORGANISER, Action
from durak_ladder.store.people.users import find_user, hash_of, new_token
from durak_referee.errors import ArenaError


class Member(NamedTuple):
    id: int
    user_id: int
    team: str
    name: str
    email: str


_MEMBERS = rows.select(Member, members, team=users.c.name).join_from(members, users)


def list_members(db: sa.Connection) -> list[Member]:
    return rows.fetch(db, Member, _MEMBERS.order_by(members.c.id))


def members_of(db: sa.Connection, team: str) -> list[Member]:
    theirs = _MEMBERS.where(users.c.id == find_user(db, team).id)
    return rows.fetch(db, Member, theirs.order_by(members.c.id))


def find_member(db: sa.Connection, team: str, text: str) -> Member:
    """Finds a team's member by name or by email address."""
    everybody = members_of(db, team)
    found = [m for m in everybody if name_key(text) in (name_key(m.name), name_key(m.email))]
    if not found or not text.strip():
        names = ", ".join(member.name for member in everybody) or "none"
        raise NotFoundError(f"{team} has no member {text}. Its members: {names}")
    if len(found) > 1:
        raise ArenaError(f"{team} has {len(found)} members named {text}: give the address")
    return found[0]


def teams_without_own_token(db: sa.Connection) -> set[int]:
    return set(db.scalars(sa.select(users.c.id).where(users.c.token_hash.is_(None))))


def add_member(db: sa.Connection, user_id: int, name: str, email: str) -> str:
    """Adds a member to a team, and returns the member's token."""
    token = new_token()
    values = {"user_id": user_id, "name": name, "email": email, "token_hash": hash_of(token)}
    db.execute(members.insert().values(values))
    history.note(db, ORGANISER, Action.ADDED, name, user_id)
    return token


def correct(db: sa.Connection, member: Member, name: str, email: str) -> None:
    db.execute(members.update().filter_by(id=member.id).values(name=name, email=email))
    change = f"{member.name} <{member.email}> to {name} <{email}>"
    history.note(db, ORGANISER, Action.CORRECTED, change, member.user_id)


def replace_token(db: sa.Connection, member: Member) -> str:
    token = new_token()
    db.execute(members.update().filter_by(id=member.id).values(token_hash=hash_of(token)))
    history.note(db, ORGANISER, Action.REPLACED_TOKEN, member.name, member.user_id)
    return token


def drop(db: sa.Connection, member: Member) -> None:
    db.execute(members.delete().filter_by(id=member.id))
    history.note(db, ORGANISER, Action.DROPPED, member.name, member.user_id)
