"""Stores challenges. They have a table of their own, so no public query can show one."""

import zlib
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from durak_ladder.errors import DeniedError, NotFoundError
from durak_ladder.ratings.match_summary import Summary
from durak_ladder.store.db import rows
from durak_ladder.store.db.database import Store
from durak_ladder.store.db.schema import MAX_ID, ChallengeState, challenges, users
from durak_ladder.store.people.users import User
from durak_rules.deals import new_seed
from durak_rules.records import Record

KEPT = 20
"""An owner keeps this many challenges."""


Candidate = dict[str, Any]
"""This describes a bot that was uploaded for one challenge, by its `run`, `line_tables`, `size` and
`folder` in `BotFiles.candidates`. Its files are deleted when the challenge is over."""


class Challenge(NamedTuple):
    id: int
    user_id: int
    created: datetime
    state: ChallengeState
    form: str
    bots: list[str]
    version_ids: list[int]
    upload: Candidate | None
    seed: str
    games: int
    played: int
    reason: str
    summary: Summary | None


_ALL = rows.select(Challenge, challenges).order_by(challenges.c.id.desc())


def add(db: sa.Connection, user: User, **values: object) -> Challenge:
    """Stores a new challenge, and deletes the oldest ones that are over to make room for it."""
    db.execute(challenges.insert().values(user_id=user.id, seed=new_seed(), **values))
    stored = of(db, user)
    over = [old.id for old in reversed(stored) if old.state != ChallengeState.WAITING]
    db.execute(challenges.delete().where(challenges.c.id.in_(over[: max(0, len(stored) - KEPT)])))
    return stored[0]


def of(db: sa.Connection, user: User) -> list[Challenge]:
    """Returns the user's challenges, newest first."""
    return rows.fetch(db, Challenge, _ALL.where(challenges.c.user_id == user.id))


def find(db: sa.Connection, user: User, number: int) -> Challenge:
    own = _ALL.where(challenges.c.user_id == user.id, challenges.c.id == min(number, MAX_ID))
    if challenge := rows.first(db, Challenge, own):
        return challenge
    raise NotFoundError(f"you have no challenge {number}: only your last {KEPT} are kept")


def waiting(db: sa.Connection, of_disabled_too: bool = False) -> list[Challenge]:
    found = _ALL.join(users).where(challenges.c.state == ChallengeState.WAITING)
    return rows.fetch(db, Challenge, found if of_disabled_too else found.where(~users.c.disabled))


def note_progress(db: sa.Connection, challenge: Challenge, played: int) -> None:
    db.execute(challenges.update().filter_by(id=challenge.id).values(played=played))


def end(
    store: Store,
    challenge: Challenge,
    reason: str,
    log: str,
    summary: Summary | None,
    records: Iterable[Record],
) -> None:
    """Stores what came of a challenge. Without a summary, it has failed."""
    ended = challenges.update().values(
        state=ChallengeState.FINISHED if summary else ChallengeState.FAILED,
        played=summary["games"] if summary else 0,
        reason=reason,
        summary=summary,
        log=zlib.compress(log.encode(errors="replace")),
        records=zlib.compress("\n".join(map(Record.to_json, records)).encode(), 1),
    )
    with store.write() as db:  # No writer has had to wait for the packing.
        db.execute(ended.filter_by(id=challenge.id))


def log_of(db: sa.Connection, challenge: Challenge) -> str:
    return _unpacked(db, challenge, challenges.c.log)


def lines_of(db: sa.Connection, challenge: Challenge) -> list[str]:
    """Returns the lines of the challenge's record file."""
    if challenge.state == ChallengeState.WAITING:
        raise DeniedError(f"challenge {challenge.id} is not over: try again later")
    return _unpacked(db, challenge, challenges.c.records).splitlines()


def _unpacked(db: sa.Connection, challenge: Challenge, column: sa.Column[bytes]) -> str:
    packed = db.scalar(sa.select(column).where(challenges.c.id == challenge.id))
    return zlib.decompress(packed).decode() if packed else ""
