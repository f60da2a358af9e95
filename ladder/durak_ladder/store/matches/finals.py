"""Reads and writes the final's tables. The `contest` package decides what is public."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.errors import NotFoundError
from durak_ladder.store.bots.versions import IN_THE_FINAL, BotVersion
from durak_ladder.store.db import rows
from durak_ladder.store.db.schema import (
    amendments,
    final,
    final_entries,
    final_games,
    final_matches,
    now,
)
from durak_ladder.store.people import history
from durak_ladder.store.people.history import Action


class StoredFinal(NamedTuple):
    plan: str
    results: str | None
    seconds: float
    published: datetime | None


class FinalMatch(NamedTuple):
    number: int
    round: int
    lineup: Sequence[int]
    games: int
    sums: bytes = b""
    unstarted: int = 0


class StoredAmendment(NamedTuple):
    at: datetime
    entry: int
    disqualified: bool
    reason: str


_MATCHES = rows.select(FinalMatch, final_matches).order_by(final_matches.c.number)
_UNPLAYED = final_matches.c.sums.is_(None)


def find(db: sa.Connection) -> StoredFinal | None:
    return rows.first(db, StoredFinal, rows.select(StoredFinal, final))


def require(db: sa.Connection) -> StoredFinal:
    if found := find(db):
        return found
    raise NotFoundError("there is no final: `durak final run` plays one")


def frozen_at(db: sa.Connection) -> datetime | None:
    """Returns when the entries were frozen, or None if there is no final."""
    if db.scalar(sa.select(final.c.id)) is None:
        return None
    return history.latest(db, [Action.FROZE], 1)[0].at


def published_state(db: sa.Connection) -> int | None:
    """Returns None until the final is published, and then the number of its amendments."""
    if db.scalar(sa.select(final.c.published)) is None:
        return None
    return db.scalar(sa.select(sa.func.count()).select_from(amendments))


def freeze(db: sa.Connection, plan: str, entered: Sequence[BotVersion]) -> None:
    db.execute(final.insert().values(id=1, plan=plan))
    numbered = [{"number": n, "version_id": version.id} for n, version in enumerate(entered)]
    db.execute(final_entries.insert(), numbered)


def entered(db: sa.Connection) -> list[BotVersion]:
    """Returns the frozen versions. An entry's number is its index in this list."""
    return rows.fetch(db, BotVersion, IN_THE_FINAL.order_by(final_entries.c.number))


def schedule(db: sa.Connection, matches: Sequence[FinalMatch]) -> None:
    """Stores a round's matches, and drops any earlier ones that were skipped."""
    db.execute(final_matches.delete().where(_UNPLAYED))
    keys = ("number", "round", "lineup", "games")
    db.execute(final_matches.insert(), [{key: getattr(m, key) for key in keys} for m in matches])


def unplayed(db: sa.Connection) -> list[FinalMatch]:
    return rows.fetch(db, FinalMatch, _MATCHES.where(_UNPLAYED))


def played(db: sa.Connection) -> list[FinalMatch]:
    return rows.fetch(db, FinalMatch, _MATCHES.where(~_UNPLAYED))


def games_played(db: sa.Connection) -> int:
    return db.scalar(sa.select(sa.func.sum(final_matches.c.games)).where(~_UNPLAYED)) or 0


def finish(db: sa.Connection, match: FinalMatch, records: bytes, logs: Mapping[int, str]) -> None:
    waiting = final_matches.update().where(final_matches.c.number == match.number, _UNPLAYED)
    if db.execute(waiting.values(sums=match.sums, unstarted=match.unstarted)).rowcount:
        db.execute(final_games.insert().values(number=match.number, records=records, logs=logs))


def add_seconds(db: sa.Connection, seconds: float) -> None:
    db.execute(final.update().values(seconds=final.c.seconds + seconds))


def seal(db: sa.Connection, results: str) -> None:
    db.execute(final.update().where(final.c.results.is_(None)).values(results=results))


def publish(db: sa.Connection) -> None:
    db.execute(final.update().where(final.c.published.is_(None)).values(published=now()))


def discard(db: sa.Connection) -> None:
    for table in (amendments, final_games, final_matches, final_entries, final):
        db.execute(table.delete())


def records_of(db: sa.Connection, first: int, count: int = 1) -> list[bytes]:
    """Returns the gzipped records of `count` matches, from number `first` on."""
    chosen = final_games.c.number.between(first, first + count - 1)
    return list(db.scalars(sa.select(final_games.c.records).where(chosen).order_by("number")))


def logs_of(db: sa.Connection, number: int) -> dict[int, str]:
    logs = db.execute(sa.select(final_games.c.logs).filter_by(number=number)).scalar_one()
    return {int(entry): text for entry, text in logs.items()}


def amend(db: sa.Connection, entry: int, disqualified: bool, reason: str) -> None:
    db.execute(amendments.insert().values(entry=entry, disqualified=disqualified, reason=reason))


def list_amendments(db: sa.Connection) -> list[StoredAmendment]:
    oldest_first = rows.select(StoredAmendment, amendments).order_by(amendments.c.id)
    return rows.fetch(db, StoredAmendment, oldest_first)


def disqualified(db: sa.Connection) -> dict[int, str]:
    """Maps the number of each disqualified entry to the reason."""
    latest = {amendment.entry: amendment for amendment in list_amendments(db)}
    return {entry: last.reason for entry, last in latest.items() if last.disqualified}
