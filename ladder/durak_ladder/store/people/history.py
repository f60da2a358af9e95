"""Records who changed what, and when. Each line is written in the transaction of its change."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.errors import LimitError
from durak_ladder.store.db import rows
from durak_ladder.store.db.schema import history, now, users

ORGANISER, LADDER = "(organiser)", "(ladder)"
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
REFUSALS_AN_HOUR = 20
"""Only this many of an owner's refusals are recorded, or anybody could fill the history."""
CHANGES_AN_HOUR = 100
"""An owner's choices, activations and retirements are limited, because each adds a line."""


class Action(StrEnum):
    """The values are stored and shown in JSON, so they never change."""

    ADDED = "added"
    CORRECTED = "corrected"
    DROPPED = "dropped"
    MOVED = "moved"
    RENAMED = "renamed from"
    EXTENDED = "extended"
    REPLACED_TOKEN = "replaced token"
    DISABLED = "disabled"
    ENABLED = "enabled"
    UPLOADED = "uploaded"
    REFUSED = "refused"
    QUALIFIED = "qualified"
    FAILED = "failed"
    BENCHED = "benched"
    ACTIVATED = "activated"
    RETIRED = "retired"
    CHOSE = "chose"
    CHALLENGED = "challenged"
    TOO_LATE = "too late"
    VOIDED = "voided"
    REMOVED = "removed"
    SET = "set"
    FROZE = "froze final"
    DISCARDED = "discarded final"
    PUBLISHED = "published final"
    DISQUALIFIED = "disqualified"
    REINSTATED = "reinstated"


class Change(NamedTuple):
    at: datetime
    team: str | None
    actor: str
    action: str
    subject: str


_CHANGES = rows.select(Change, history, team=users.c.name).select_from(history.outerjoin(users))
_NEWEST = sa.select(sa.func.max(history.c.id))


def note(
    db: sa.Connection,
    actor: str,
    action: Action,
    subject: str,
    user_id: int | None = None,
    at: datetime | None = None,
) -> None:
    """Adds a line to the history. `user_id` is the owner whom it concerns."""
    at = at or now()
    is_refusal = action in (Action.TOO_LATE, Action.REFUSED)
    if is_refusal and len(_lately(db, user_id, [action], at)) >= REFUSALS_AN_HOUR:
        return
    values = {"user_id": user_id, "actor": actor, "action": action, "subject": subject}
    db.execute(history.insert().values(at=at, **values))


def require_room_for_a_change(db: sa.Connection, user_id: int, at: datetime) -> None:
    times = _lately(db, user_id, [Action.CHOSE, Action.ACTIVATED, Action.RETIRED], at)
    require_under_limit(times, CHANGES_AN_HOUR, "choices, activations and retirements", at)


def require_room_for_a_challenge(db: sa.Connection, user_id: int, most: int) -> None:
    times = sorted(_lately(db, user_id, [Action.CHALLENGED], now(), DAY))
    if len(times) >= most:
        hours, minutes = divmod((times[-most] + DAY - now()) // timedelta(minutes=1) + 1, 60)
        raise LimitError(
            f"the limit is {most} challenges a day: try again in {hours} h {minutes} min"
        )


def require_under_limit(times: Sequence[datetime], most: int, what: str, at: datetime) -> None:
    """Enforces an hourly limit. `times` are those of the earlier tries in the hour before `at`."""
    if len(times) >= most:
        minutes = (sorted(times)[-most] + HOUR - at) // timedelta(minutes=1) + 1
        raise LimitError(f"the limit is {most} {what} an hour: try again in {minutes} min")


def _lately(
    db: sa.Connection,
    user_id: int | None,
    actions: Collection[Action],
    at: datetime,
    span: timedelta = HOUR,
) -> Sequence[datetime]:
    theirs = sa.select(history.c.at).filter_by(user_id=user_id).where(history.c.action.in_(actions))
    return db.scalars(theirs.where(history.c.at > at - span)).all()


def newest_id(db: sa.Connection) -> int:
    """Returns the id of the newest line. Playing and rating matches does not change it."""
    return db.scalar(_NEWEST) or 0


def delete(db: sa.Connection, line_id: int) -> None:
    db.execute(history.delete().filter_by(id=line_id))


def of_team(db: sa.Connection, user_id: int | None) -> list[Change]:
    """Returns a team's changes and those that concern all, oldest first. None means every team."""
    theirs = (history.c.user_id == user_id) | history.c.user_id.is_(None)
    chosen = _CHANGES if user_id is None else _CHANGES.where(theirs)
    return rows.fetch(db, Change, chosen.order_by(history.c.at, history.c.id))


def latest(
    db: sa.Connection, actions: Collection[Action], count: int | None, user_id: int | None = None
) -> list[Change]:
    """Returns the latest of these actions, newest first, of one owner or of all."""
    chosen = _CHANGES.where(history.c.action.in_(actions)).order_by(history.c.id.desc())
    chosen = chosen.where(history.c.user_id == user_id) if user_id else chosen
    return rows.fetch(db, Change, chosen.limit(count))
