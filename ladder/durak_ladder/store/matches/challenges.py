"""Stores challenges. They have a table of their own, so no public query can show one."""

import zlib
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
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

    @property
    def home(self) -> str:
        """The name of its folder in `BotFiles.candidates`, or "" if it has no upload."""
        return Path(self.upload["folder"]).parts[0] if self.upload else ""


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
    raise NotFoundError(
        f"challenge {number} is not among your last {KEPT}, which are all that are kept"
    )


def waiting(db: sa.Connection, of_disabled_too: bool = False) -> list[Challenge]:
    found = _ALL.join(users).where(challenges.c.state == ChallengeState.WAITING)
    return rows.fetch(db, Challenge, found if of_disabled_too else found.where(~users.c.disabled))


def note_progress(db: sa.Connection, challenge: Challenge, played: int) -> None:
    db.execute(_update(challenge).values(played=played))


def end(
    store: Store,
    challenge: Challenge,
    reason: str,
    log: str = "",
    summary: Summary | None = None,
    records: Iterable[Record] = (),
) -> None:
    """Stores what came of a challenge. Without a summary, it has failed."""
    ended = _update(challenge).values(
        state=ChallengeState.FINISHED if summary else ChallengeState.FAILED,
        played=summary["games"] if summary else 0,
        reason=reason,
        summary=summary,
        log=zlib.compress(log.encode(errors="replace")),
        records=zlib.compress("\n".join(map(Record.to_json, records)).encode(), 1),
    )
    with store.write() as db:  # No writer has had to wait for the packing.
        db.execute(ended)


def log_of(db: sa.Connection, challenge: Challenge) -> str:
    return _unpacked(db, challenge, challenges.c.log)


def lines_of(db: sa.Connection, challenge: Challenge) -> list[str]:
    """Returns the lines of the challenge's record file."""
    if challenge.state == ChallengeState.WAITING:
        raise DeniedError(f"challenge {challenge.id} is not over: try again later")
    return _unpacked(db, challenge, challenges.c.records).splitlines()


def _update(challenge: Challenge) -> sa.Update:
    """A challenge that is over never changes, as when it was cancelled just before its end."""
    return challenges.update().filter_by(id=challenge.id, state=ChallengeState.WAITING)


def _unpacked(db: sa.Connection, challenge: Challenge, column: sa.Column[bytes]) -> str:
    packed = db.scalar(sa.select(column).where(challenges.c.id == challenge.id))
    return zlib.decompress(packed).decode() if packed else ""
