"""Stores the members of teams. Each member has a token, which acts for the team."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.errors import LadderError, NotFoundError
from durak_ladder.names import name_key
from durak_ladder.store.db import rows
from durak_ladder.store.db.schema import bots, members, now, users
from durak_ladder.store.people import history
from durak_ladder.store.people.history import ORGANISER, Action
from durak_ladder.store.people.users import find_user, hash_of, new_token
from durak_ladder.store.people.users import replace_token as replace_users_token
from durak_referee.errors import ArenaError
from durak_referee.text import listed


class Member(NamedTuple):
    id: int
    user_id: int
    team: str
    name: str
    email: str
    details: dict[str, str]
    moves: list[tuple[float, int]]
    """Each pair holds the time of a move, and the team that the member left."""

    def team_at(self, time: datetime) -> int:
        return next((team for at, team in self.moves if at > time.timestamp()), self.user_id)


_MEMBERS = rows.select(Member, members, team=users.c.name).join_from(members, users)
_IN_ORDER = _MEMBERS.order_by(members.c.id)


def list_members(db: sa.Connection) -> list[Member]:
    return rows.fetch(db, Member, _IN_ORDER)


def members_of(db: sa.Connection, team: str) -> list[Member]:
    return rows.fetch(db, Member, _IN_ORDER.where(users.c.id == find_user(db, team).id))


def member_of(db: sa.Connection, member_id: int) -> Member:
    if member := rows.first(db, Member, _MEMBERS.where(members.c.id == member_id)):
        return member
    raise NotFoundError("that member is no longer enrolled")


def find_member(db: sa.Connection, team: str | None, text: str) -> Member:
    """Finds a member by name or by email address, in one team or in any."""
    everybody = list_members(db) if team is None else members_of(db, team)
    found = _called(text, everybody)
    if not found and team is None:
        raise NotFoundError(f"nobody has the name or address {text[:200]}: check its spelling")
    if not found:
        names = ", ".join(member.name for member in everybody) or "none"
        raise NotFoundError(f"{team} has no member {text}. Its members: {names}")
    if len(found) > 1:
        whose = listed([f"{member.email or 'none'} in {member.team}" for member in found])
        raise ArenaError(f"there are {len(found)} members named {text}: give the address ({whose})")
    return found[0]


def _called(text: str, everybody: list[Member]) -> list[Member]:
    key = name_key(text)
    return [m for m in everybody if key and key in (name_key(m.name), name_key(m.email))]


def teams_without_own_token(db: sa.Connection) -> set[int]:
    return set(db.scalars(sa.select(users.c.id).where(users.c.token_hash.is_(None))))


def add_member(
    db: sa.Connection, user_id: int, name: str, email: str, details: dict[str, str], by: str
) -> str:
    """Adds a member to a team, and returns the member's token."""
    token = new_token()
    values = {"user_id": user_id, "name": name, "email": email, "details": details}
    db.execute(members.insert().values(token_hash=hash_of(token), **values))
    history.note(db, by, Action.ADDED, name, user_id)
    return token


def correct(db: sa.Connection, old: Member, new: Member, by: str) -> str:
    """Stores a member's new name, address and details, and returns the change in words."""
    _update(db, old, name=new.name, email=new.email, details=new.details)
    change = f"{old.name} <{old.email}> to {new.name} <{new.email}>"
    if (old.name, old.email) == (new.name, new.email):
        titles = [title for title, cell in new.details.items() if cell != old.details.get(title)]
        change = f"{listed(titles)} of {old.name}"
    history.note(db, by, Action.CORRECTED, change, old.user_id)
    return change


def move(db: sa.Connection, member: Member, team: str, by: str = ORGANISER) -> str:
    """Moves a member, whose token then acts for the new team. Returns a sentence that says so."""
    account = find_user(db, team)
    if account.id not in teams_without_own_token(db):
        raise ArenaError(f"the user {account.name} is no team, and can have no members")
    if account.id == member.user_id:
        return f"{member.name} is in {account.name} already."
    _update(
        db, member, user_id=account.id, moves=[*member.moves, (now().timestamp(), member.user_id)]
    )
    change = f"{member.name} from {member.team} to {account.name}"
    for user_id in (member.user_id, account.id):
        history.note(db, by, Action.MOVED, change, user_id)
    if is_abandoned(db, member.team):
        change += f". Nobody is left in {member.team}, whose bots compete until it is disabled"
    return f"Moved {change}."


def is_abandoned(db: sa.Connection, team: str) -> bool:
    """Says whether a team has bots but no members."""
    theirs = sa.select(bots.c.id).filter_by(owner_id=find_user(db, team).id, removed=False)
    return not members_of(db, team) and db.scalar(theirs) is not None


def replace_token(db: sa.Connection, member: Member, by: str = ORGANISER) -> str:
    token = new_token()
    _update(db, member, token_hash=hash_of(token))
    history.note(db, by, Action.REPLACED_TOKEN, member.name, member.user_id)
    return token


def replace_token_of(db: sa.Connection, who: str, by: str = ORGANISER) -> str:
    """Replaces the token of the user with this name, or of the member with this name or address."""
    try:
        account = find_user(db, who)
    except NotFoundError:
        return replace_token(db, find_member(db, None, who), by)
    namesakes = _called(who, list_members(db))
    if account.id not in teams_without_own_token(db):
        if namesakes:
            raise ArenaError(f"a user and a member are named {who}: rename one, or give an address")
        return replace_users_token(db, who, by)
    if namesakes:
        return replace_token(db, find_member(db, None, who), by)
    names = ", ".join(member.name for member in members_of(db, who)) or "no members"
    raise LadderError(
        f"{account.name} is a team: say whose token with --member. It has {names}",
        on_site=f"that is a team: give a member's name or address. It has {names}",
    )


def drop(db: sa.Connection, member: Member) -> None:
    db.execute(members.delete().filter_by(id=member.id))
    history.note(db, ORGANISER, Action.DROPPED, member.name, member.user_id)


def _update(db: sa.Connection, member: Member, **values: object) -> None:
    db.execute(members.update().filter_by(id=member.id).values(values))
