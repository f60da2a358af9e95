"""Makes sure that a final's entries are those that had arrived and were chosen in time."""

from collections.abc import Callable
from time import monotonic, sleep

import sqlalchemy as sa

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.uploads.clerk import carry_out
from durak_ladder.contest.final.plan import Plan
from durak_ladder.deadline import in_its_zone
from durak_ladder.store import disk
from durak_ladder.store.bots import entry_choice
from durak_ladder.store.db.schema import now
from durak_ladder.store.matches import finals
from durak_ladder.store.people import users
from durak_referee.errors import ArenaError, HostError
from durak_referee.text import listed

READING_SECONDS = 10
"""After the deadline, a busy server gets this long to read what had reached its machine in time."""
STUCK_SECONDS = 120


def empty_inbox(ladder: Ladder, keep_free_mb: int, tell: Callable[[str], None]) -> None:
    """Gets every waiting request into the database, or waits for a running server to do so."""

    def is_serving() -> bool:
        return disk.is_locked(ladder.store.folder / disk.SERVER_LOCK)

    if ladder.closes_at and now() > ladder.closes_at and is_serving():
        sleep(max(0, READING_SECONDS - (now() - ladder.closes_at).total_seconds()))
    waiting, progressed = set(ladder.inbox.waiting()), monotonic()
    if waiting:
        tell(f"First checking the uploads and changes that wait: {len(waiting):,}.")
    while waiting and is_serving():
        sleep(0.2)
        if done := waiting - set(ladder.inbox.waiting()):
            waiting, progressed = waiting - done, monotonic()
        elif monotonic() - progressed > STUCK_SECONDS:
            owners = listed(sorted({ticket.owner for ticket in waiting}))
            raise HostError(f"the server is not storing what {owners} sent, and its log says why")
    if waiting:
        with ladder.store.serving():
            for ticket in ladder.inbox.waiting():
                try:
                    carry_out(ladder, ticket, keep_free_mb)
                except HostError:
                    raise
                except ArenaError as error:
                    tell(f"What {ticket.owner} sent is refused: {error}")


def outdated(db: sa.Connection, ladder: Ladder) -> str:
    """Returns a sentence naming the teams that changed their entries since the freeze, or ""."""
    waiting = {ticket.owner for ticket in ladder.inbox.waiting()}
    changed = [
        team.name
        for team in users.competitors(db)
        if team.name in waiting or entry_choice.has_changed_since_the_freeze(db, team.id)
    ]
    return f"{_when_frozen(db)}, and {listed(changed)} changed theirs since" if changed else ""


def require_current(db: sa.Connection, ladder: Ladder, early: bool) -> None:
    """Keeps a rehearsal, or any final whose entries have changed, from passing for the real one.

    With `early`, the organiser confirms that the freeze was meant to come before the deadline.
    """
    stored, closes_at, problem = finals.require(db), ladder.closes_at, outdated(db, ladder)
    if early and not (problem and stored.results):
        return
    if not problem and closes_at and Plan.model_validate_json(stored.plan).frozen <= closes_at:
        problem = f"{_when_frozen(db)}, before the deadline of {in_its_zone(closes_at)}"
    if problem and stored.published:
        raise ArenaError(f"{problem}. It is published, and stays: a new season needs a new --data")
    if problem:
        keep = "`durak final results` shows it" if stored.results else "--early plays it to its end"
        raise ArenaError(
            f"{problem}. To play today's entries, run `durak final discard` and then this "
            f"command. If you mean the frozen final, {keep}"
        )


def _when_frozen(db: sa.Connection) -> str:
    frozen = Plan.model_validate_json(finals.require(db).plan).frozen
    return f"the entries of this folder's final were frozen on {in_its_zone(frozen)}"
