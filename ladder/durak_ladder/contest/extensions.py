"""Gives single teams a later deadline, for which the season's final waits."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from durak_ladder.arena.ladder import Ladder
from durak_ladder.deadline import in_its_zone
from durak_ladder.errors import LadderError
from durak_ladder.store.matches import finals
from durak_ladder.store.people import history, users
from durak_ladder.store.people.history import ORGANISER, Action
from durak_ladder.store.people.users import Account

LONGEST = timedelta(days=366)
_USES = [Action.UPLOADED, Action.CHOSE, Action.ACTIVATED, Action.RETIRED]


def extend(ladder: Ladder, team: str, until: datetime | None, by: str = ORGANISER) -> str:
    """Sets a team's own deadline, or with None withdraws it. Returns a sentence that says so."""
    if not (closes_at := ladder.closes_at):
        raise LadderError("there is no deadline to extend: the server's settings need closes_at")
    if until and not closes_at < until <= closes_at + LONGEST:
        wrong = "not after" if until <= closes_at else "over a year after"
        raise LadderError(f"that time is {wrong} the deadline of {in_its_zone(closes_at)}")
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
        if not (until or account.extended_to):
            raise LadderError(f"the team {account.name} has no extension to withdraw")
        # What a team sent in time stays its entry, so the grades must still show the extension.
        for used in history.latest(db, _USES, 1, account.id):
            if used.at > (until or closes_at):
                raise LadderError(
                    f"the team {account.name} changed its bots on "
                    f"{in_its_zone(used.at, ladder.zone)}: end its extension after that"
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
