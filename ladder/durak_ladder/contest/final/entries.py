"""Makes sure that a final's entries are those that had arrived and were chosen in time."""

from collections.abc import Callable
from time import monotonic, sleep

import sqlalchemy as sa

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.uploads.clerk import carry_out
from durak_ladder.contest.extensions import extended, last_deadline
from durak_ladder.contest.final.plan import Plan
from durak_ladder.deadline import in_its_zone
from durak_ladder.store import disk
from durak_ladder.store.bots import entry_choice
from durak_ladder.store.db.schema import SEASON, now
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

    with ladder.store.read() as db:
        closes_at = last_deadline(db, ladder)
    if closes_at and now() > closes_at and is_serving():
        sleep(max(0, READING_SECONDS - (now() - closes_at).total_seconds()))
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


def require_closed(db: sa.Connection, ladder: Ladder) -> None:
    """Refuses to freeze the season's final while any team may still change its entry."""
    if (closes_at := last_deadline(db, ladder)) and now() <= closes_at:
        teams = [team.name for until, team in extended(db, ladder) if now() <= until]
        why = f", because of the extension of {listed(teams)}" if teams else ""
        raise ArenaError(
            f"entries are open until {in_its_zone(closes_at)}{why}: wait, ask for a --forecast, "
            "play a checkpoint with --name, or freeze them now with --early"
        )


def outdated(db: sa.Connection, ladder: Ladder) -> str:
    """Returns a sentence naming the teams that changed entries since the season's freeze, or ""."""
    waiting = {ticket.owner_id for ticket in ladder.inbox.waiting()}
    changed = [
        team.name
        for team in users.competitors(db)
        if team.id in waiting or entry_choice.has_changed_since_the_freeze(db, team.id)
    ]
    return f"{_when_frozen(db)}, and {listed(changed)} changed theirs since" if changed else ""


def require_current(db: sa.Connection, ladder: Ladder, early: bool) -> None:
    """Keeps a rehearsal, or any final whose entries have changed, from passing for the real one.

    With `early`, the organiser confirms that the freeze was meant to come before the deadline.
    """
    stored, closes_at = finals.require(db, SEASON), last_deadline(db, ladder)
    problem = outdated(db, ladder)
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
    frozen = Plan.model_validate_json(finals.require(db, SEASON).plan).frozen
    return f"the entries of this folder's final were frozen on {in_its_zone(frozen)}"
