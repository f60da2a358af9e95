"""Publishes a final, amends its results, or discards it."""

from contextlib import AbstractContextManager

from durak_ladder.arena.ladder import Ladder
from durak_ladder.contest.final.entries import outdated
from durak_ladder.contest.final.plan import Plan, sha256
from durak_ladder.contest.final.results import FinalResults, read_results
from durak_ladder.errors import NotFoundError
from durak_ladder.names import name_key
from durak_ladder.store import disk
from durak_ladder.store.db.database import Store
from durak_ladder.store.db.schema import SEASON
from durak_ladder.store.matches import finals
from durak_ladder.store.people import history, users
from durak_ladder.store.people.history import ORGANISER, Action
from durak_referee.errors import ArenaError
from durak_referee.text import one_line

MAX_REASON = 1000


def final_lock(store: Store, name: str) -> AbstractContextManager[None]:
    """Holds the lock that lets only one command play or discard the final."""
    busy = f"the final of {store.folder} is being played: `durak status` shows how far it is"
    return disk.hold_lock(disk.final_lock(store.folder, name), busy)


def publish(ladder: Ladder, name: str, early: bool = False) -> FinalResults:
    with ladder.changing(is_news=False) as db:
        results = read_results(db, name)
        if not finals.require(db, name).published:
            if name == SEASON and not early and (problem := outdated(db, ladder)):
                raise ArenaError(
                    f"{problem}, and publishing cannot be undone. If it was a rehearsal, run "
                    "`durak final discard`. To publish it all the same, add --early"
                )
            finals.publish(db, name)
            history.note(db, ORGANISER, Action.PUBLISHED, f"{results.digest} {name}".strip())
    return results


def amend(ladder: Ladder, name: str, team: str, disqualified: bool, reason: str) -> str:
    """Disqualifies or reinstates a team, and returns its name as it is stored."""
    reason = one_line(" ".join(reason.split()))
    if not 0 < len(reason) <= MAX_REASON:
        raise ArenaError(f"give a --reason of up to {MAX_REASON:,} characters: all will see it")
    with ladder.changing(is_news=False) as db:
        plan = Plan.model_validate_json(finals.require(db, name).plan)
        owner, entered = users.find_user(db, team), enumerate(finals.entered(db, name))
        entry = next((n for n, v in entered if v.competes and v.owner_id == owner.id), None)
        if entry is None:
            raise NotFoundError(f"{owner.name} does not compete in the final")
        if any(n != entry and name_key(plan.entries[n].team) == name_key(team) for n in plan.teams):
            raise ArenaError(
                f"this final shows another team as {team}: give the name that the one you mean "
                f"does not share, such as {plan.entries[entry].team}"
            )
        if (entry in finals.disqualified(db, name)) == disqualified:
            raise ArenaError(f"{owner.name} is {'already' if disqualified else 'not'} disqualified")
        finals.amend(db, name, entry, disqualified, reason)
        action = Action.DISQUALIFIED if disqualified else Action.REINSTATED
        history.note(db, ORGANISER, action, f"{name}: {reason}" if name else reason, owner.id)
    return owner.name


def discard(ladder: Ladder, name: str) -> None:
    with final_lock(ladder.store, name), ladder.store.write() as db:
        final = finals.require(db, name)
        if final.published:
            raise ArenaError(
                "the final is published, and stays: another needs a new --name or --data"
            )
        entered = finals.entered(db, name)
        finals.discard(db, name)
        history.note(db, ORGANISER, Action.DISCARDED, f"{sha256(final.plan)} {name}".strip())
    # Bots that were removed since the freeze no longer need their files.
    ladder.delete_files_of(entered)
