"""Reads and writes the finals' tables. The `contest` package decides what is public.

Each function takes a final's `name`. That of the season's own final is empty.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.errors import NotFoundError
from durak_ladder.store.bots.versions import BotVersion, in_the_final
from durak_ladder.store.db import rows
from durak_ladder.store.db.schema import (
    SEASON,
    amendments,
    final_entries,
    final_games,
    final_matches,
    finals,
    now,
)
from durak_referee.text import listed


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
_NAMES = sa.select(finals.c.name).order_by(finals.c.frozen)


def names(db: sa.Connection) -> Sequence[str]:
    """Lists the finals, oldest first."""
    return db.scalars(_NAMES).all()


def published_names(db: sa.Connection) -> Sequence[str]:
    return db.scalars(_NAMES.where(finals.c.published.is_not(None))).all()


def command(verb: str, name: str) -> str:
    """Quotes a command about this final, for a message."""
    return f"`durak final {verb}{f' --name {name}' if name else ''}`"


def find(db: sa.Connection, name: str) -> StoredFinal | None:
    return rows.first(db, StoredFinal, rows.select(StoredFinal, finals).filter_by(name=name))


def require(db: sa.Connection, name: str) -> StoredFinal:
    if found := find(db, name):
        return found
    named = listed(list(filter(None, names(db))))
    missing = f"there is no final {name}".strip()
    others = f". --name picks one of these: {named}" if named else ""
    raise NotFoundError(f"{missing}: {command('run', name)} plays one{others}")


def frozen_at(db: sa.Connection) -> datetime | None:
    """Returns when the entries were frozen for the season's final, if they were."""
    frozen: datetime | None = db.scalar(sa.select(finals.c.frozen).filter_by(name=SEASON))
    return frozen


def published_state(db: sa.Connection, name: str) -> int | None:
    """Returns None until the final is published, and then the number of its amendments."""
    if name not in published_names(db):
        return None
    return len(list_amendments(db, name))


def freeze(
    db: sa.Connection, name: str, at: datetime, plan: str, entered: Sequence[BotVersion]
) -> None:
    db.execute(finals.insert().values(name=name, frozen=at, plan=plan))
    numbered = [{"number": n, "version_id": version.id} for n, version in enumerate(entered)]
    db.execute(final_entries.insert().values(final=name), numbered)


def entered(db: sa.Connection, name: str) -> list[BotVersion]:
    """Returns the frozen versions. An entry's number is its index in this list."""
    return rows.fetch(db, BotVersion, in_the_final(name))


def schedule(db: sa.Connection, name: str, matches: Sequence[FinalMatch]) -> None:
    """Stores a round's matches, and drops any earlier ones that were skipped."""
    db.execute(final_matches.delete().filter_by(final=name).where(_UNPLAYED))
    keys = ("number", "round", "lineup", "games")
    values = [{key: getattr(match, key) for key in keys} for match in matches]
    db.execute(final_matches.insert().values(final=name), values)


def unplayed(db: sa.Connection, name: str) -> list[FinalMatch]:
    return rows.fetch(db, FinalMatch, _MATCHES.filter_by(final=name).where(_UNPLAYED))


def played(db: sa.Connection, name: str) -> list[FinalMatch]:
    return rows.fetch(db, FinalMatch, _MATCHES.filter_by(final=name).where(~_UNPLAYED))


def games_played(db: sa.Connection, name: str) -> int:
    games = sa.select(sa.func.sum(final_matches.c.games))
    return db.scalar(games.where(final_matches.c.final == name, ~_UNPLAYED)) or 0


def last_number(db: sa.Connection, name: str) -> int:
    return (
        db.scalar(sa.select(sa.func.max(final_games.c.number)).where(final_games.c.final == name))
        or 0
    )


def finish(
    db: sa.Connection, name: str, match: FinalMatch, records: bytes, logs: Mapping[int, str]
) -> None:
    key = {"final": name, "number": match.number}
    waiting = final_matches.update().filter_by(**key).where(_UNPLAYED)
    if db.execute(waiting.values(sums=match.sums, unstarted=match.unstarted)).rowcount:
        db.execute(final_games.insert().values(**key, records=records, logs=logs))


def add_seconds(db: sa.Connection, name: str, seconds: float) -> None:
    db.execute(finals.update().filter_by(name=name).values(seconds=finals.c.seconds + seconds))


def seal(db: sa.Connection, name: str, results: str) -> None:
    db.execute(finals.update().filter_by(name=name, results=None).values(results=results))


def publish(db: sa.Connection, name: str) -> None:
    db.execute(finals.update().filter_by(name=name, published=None).values(published=now()))


def discard(db: sa.Connection, name: str) -> None:
    for table in (amendments, final_games, final_matches, final_entries):
        db.execute(table.delete().filter_by(final=name))
    db.execute(finals.delete().filter_by(name=name))


def records_of(db: sa.Connection, name: str, first: int, count: int = 1) -> list[bytes]:
    """Returns the gzipped records of `count` matches, from number `first` on."""
    chosen = final_games.c.number.between(first, first + count - 1)
    records = sa.select(final_games.c.records).filter_by(final=name).where(chosen)
    return list(db.scalars(records.order_by("number")))


def logs_of(db: sa.Connection, name: str, number: int) -> dict[int, str]:
    logs = db.execute(sa.select(final_games.c.logs).filter_by(final=name, number=number))
    return {int(entry): text for entry, text in logs.scalar_one().items()}


def amend(db: sa.Connection, name: str, entry: int, disqualified: bool, reason: str) -> None:
    values = {"entry": entry, "disqualified": disqualified, "reason": reason}
    db.execute(amendments.insert().values(final=name, **values))


def list_amendments(db: sa.Connection, name: str) -> list[StoredAmendment]:
    oldest_first = rows.select(StoredAmendment, amendments).order_by(amendments.c.id)
    return rows.fetch(db, StoredAmendment, oldest_first.filter_by(final=name))


def disqualified(db: sa.Connection, name: str) -> dict[int, str]:
    """Maps the number of each disqualified entry to the reason."""
    latest = {amendment.entry: amendment for amendment in list_amendments(db, name)}
    return {entry: last.reason for entry, last in latest.items() if last.disqualified}
