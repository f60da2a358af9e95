"""A version's logs, with its forfeits first."""

from collections import defaultdict
from contextlib import suppress
from typing import Annotated, NamedTuple

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response

from durak_ladder.errors import NotFoundError
from durak_ladder.ratings.losses import forfeited_by
from durak_ladder.store import views
from durak_ladder.store.bots import logs, read_bots
from durak_ladder.store.bots.logs import Appearance
from durak_ladder.store.bots.versions import label_of
from durak_ladder.store.db.schema import MAX_ID
from durak_ladder.store.matches import read_matches
from durak_ladder.web import forms
from durak_ladder.web.account.my_bots import signed_in
from durak_ladder.web.site import PageNumber, TheSite, paged
from durak_referee.result import Cause

MATCHES_SHOWN = 10

router = APIRouter()


class _Listed(NamedTuple):
    match: views.Match
    opponents: list[views.Entry]
    forfeits: int


@router.get("/me/logs/{bot}")
def log(
    site: TheSite,
    request: Request,
    bot: str,
    match: Annotated[int | None, Query(ge=0, le=MAX_ID)] = None,
    page: PageNumber = 1,
) -> Response:
    """Match 0 stands for the qualifying games, which are shown if it has forfeited nothing."""
    user = signed_in(site, request)
    with site.read() as db:
        version = logs.version_in(db, user, bot, match or 0)
        played = logs.appearances(db, version.id)
        bad = [its for its in played if its.forfeits]
        if match is None:
            match = bad[0].match_id if bad else 0
        shown, text = next((its for its in played if its.match_id == match), None), None
        with suppress(NotFoundError):  # it has made way for newer logs
            text = logs.log_of(db, user, f"{version.name}@{version.number}", match, not match)
        listed = paged(played, page, MATCHES_SHOWN)
        values = {
            "version": read_bots.describe(db, [version], user)[0],
            "forfeits": [its.forfeits for its in bad],
            "page": listed,
            "matches": [_listed(db, its) for its in listed.rows],
            "shown": shown and _listed(db, shown),
            "forfeited": _forfeited(db, shown) if shown and shown.forfeits else {},
        }
    told = {"bot": label_of(version), "text": text, "logs_kept": logs.LOGS_KEPT}
    return forms.private_page(request, "log.html", 200, **told, **values)


def _listed(db: sa.Connection, its: Appearance) -> _Listed:
    match = read_matches.find_match(db, its.match_id)
    opponents = [entry for place, entry in enumerate(match.entries) if place != its.place]
    return _Listed(match, opponents, its.forfeits)


def _forfeited(db: sa.Connection, its: Appearance) -> dict[Cause, list[int]]:
    """The games' numbers."""
    numbers = defaultdict(list)
    for game in forfeited_by(its.place, read_matches.games_of(db, its.match_id)):
        assert game.fault
        numbers[game.fault.cause].append(game.deal + 1)
    return numbers
