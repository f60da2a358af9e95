"""The page of a version's logs, which lists the matches with forfeits first."""

from collections import defaultdict
from contextlib import suppress
from typing import Annotated, NamedTuple

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response

from durak_ladder.errors import NotFoundError
from durak_ladder.ratings.sums.losses import forfeited_by
from durak_ladder.store import public
from durak_ladder.store.bots import logs, read_bots
from durak_ladder.store.bots.logs import PlayedMatch
from durak_ladder.store.bots.versions import label_of
from durak_ladder.store.db.schema import MAX_ID
from durak_ladder.store.matches import read_matches
from durak_ladder.web import forms
from durak_ladder.web.account.my_bots import signed_in
from durak_ladder.web.site import PageNumber, TheSite, paged
from durak_referee.result import Cause

MATCHES_SHOWN = 10

router = APIRouter(include_in_schema=False)


class _ListedMatch(NamedTuple):
    match: public.Match
    opponents: list[public.Entry]
    forfeits: int


@router.get("/me/logs/{bot}")
def show_log(
    site: TheSite,
    request: Request,
    bot: str,
    match: Annotated[int | None, Query(ge=0, le=MAX_ID)] = None,
    page: PageNumber = 1,
) -> Response:
    """Match 0 stands for the qualifying games. It is the default for a bot without forfeits."""
    user = signed_in(site, request)
    with site.read() as db:
        version = logs.version_in(db, user, bot, match or 0)
        played = logs.played_matches(db, version.id)
        with_forfeits = [its for its in played if its.forfeits]
        if match is None:
            match = with_forfeits[0].match_id if with_forfeits else 0
        shown, text = next((its for its in played if its.match_id == match), None), None
        with suppress(NotFoundError):  # A version keeps only its newest logs.
            text = logs.log_of(db, user, f"{version.name}@{version.number}", match, not match)
        listed = paged(played, page, MATCHES_SHOWN)
        values = {
            "version": read_bots.describe(db, [version], user)[0],
            "forfeits": [its.forfeits for its in with_forfeits],
            "page": listed,
            "matches": [_listed(db, its) for its in listed.rows],
            "shown": shown and _listed(db, shown),
            "forfeited": _forfeited(db, shown) if shown and shown.forfeits else {},
        }
    log = {"bot": label_of(version), "text": text, "logs_kept": logs.LOGS_KEPT}
    return forms.private_page(request, "account/log.html", 200, user=user, **log, **values)


def _listed(db: sa.Connection, its: PlayedMatch) -> _ListedMatch:
    match = read_matches.find_match(db, its.match_id)
    opponents = [entry for index, entry in enumerate(match.entries) if index != its.bot_index]
    return _ListedMatch(match, opponents, its.forfeits)


def _forfeited(db: sa.Connection, its: PlayedMatch) -> dict[Cause, list[int]]:
    """Returns the numbers of the games that the bot forfeited in a match, by their cause."""
    numbers = defaultdict(list)
    for game in forfeited_by(its.bot_index, read_matches.games_of(db, its.match_id)):
        assert game.fault
        numbers[game.fault.cause].append(game.deal + 1)
    return numbers
