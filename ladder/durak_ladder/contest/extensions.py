"""Gives single teams a later deadline, for which the season's final waits."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from durak_ladder.arena.ladder import Ladder
from durak_ladder.deadline import in_its_zone
from durak_ladder.errors import LadderError
from durak_ladder.store.matches import finals
from durak_ladder.store.people import users
from durak_ladder.store.people.history import ORGANISER, Action
from durak_ladder.store.people.users import Account

LONGEST = timedelta(days=366)


def extend(ladder: Ladder, team: str, until: datetime | None, by: str = ORGANISER) -> str:
    """Sets a team's own deadline, or with None withdraws it. Returns a sentence that says so."""
    if not (closes_at := ladder.closes_at):
        raise LadderError("there is no deadline to extend: the server's settings need closes_at")
    if until and not closes_at < until <= closes_at + LONGEST:
        raise LadderError(
            f"an extension ends within a year after the deadline of {in_its_zone(closes_at)}: "
            "check its date"
        )
    words = f"until {in_its_zone(until, ladder.zone)}" if until else "withdrawn"
    with ladder.store.write() as db:
        account = users.find_user(db, team)
        if account.reference:
            raise LadderError(f"the user {account.name} does not compete, and has no deadline")
        if finals.frozen_at(db):
            raise LadderError(
                "the final's entries are frozen, so an extension would not count. If the final "
                "is not published, the organiser can run `durak final discard` first"
            )
        if until != account.extended_to:
            users.update(db, account, by, Action.EXTENDED, words, extended_to=until)
    return f"The extension of {account.name} is {words}."


def extended(db: sa.Connection, ladder: Ladder) -> list[tuple[datetime, Account]]:
    """Lists the teams whose deadline is later than everybody's, the latest first."""
    deadlines = ((ladder.deadline_of(team), team) for team in users.competitors(db))
    return sorted(
        ((at, team) for at, team in deadlines if at and at != ladder.closes_at), reverse=True
    )


def last_deadline(db: sa.Connection, ladder: Ladder) -> datetime | None:
    return next((at for at, _ in extended(db, ladder)), ladder.closes_at)
