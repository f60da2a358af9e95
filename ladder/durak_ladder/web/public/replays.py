"""The replay of a ladder game, and the analysis of any game."""

from collections.abc import Hashable
from functools import cache
from types import ModuleType
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from durak_ladder.errors import NotFoundError
from durak_ladder.pages.rendering import viewer_data
from durak_ladder.records.analysis import commentary
from durak_ladder.store import public
from durak_ladder.store.matches import read_matches
from durak_ladder.web.public.analyst import Analyst, Job
from durak_ladder.web.site import POLL_SECONDS, Id, Site, TheSite, address_of, site_of
from durak_referee.result import Game
from durak_rules import End, Record

Loser = Annotated[int | None, Query(ge=0, le=3)]

router = APIRouter(include_in_schema=False)


def filtered_games(
    db: sa.Connection, match: public.Match, loser: int | None, end: End | None
) -> list[Game]:
    """Returns the games with that loser and ending. `loser` is a bot's index in the match."""
    if loser is not None and loser >= len(match.entries):
        raise NotFoundError(f"in this address, loser must be from 0 to {len(match.entries) - 1}")
    return [
        game
        for game in (read_matches.games_of(db, match.id) if match.finished else [])
        if end in (None, game.outcome.end)
        and loser in (None, *(game.seating[seat] for seat in game.outcome.losers))
    ]


@router.get("/matches/{match_id}/games/{number}")
async def game(
    site: TheSite,
    request: Request,
    match_id: Id,
    number: Id,
    loser: Loser = None,
    end: End | None = None,
) -> Response:
    def build(db: sa.Connection) -> str:
        record, *following = _records(db, match_id, number, 2)
        match, listed = (
            read_matches.find_match(db, match_id),
            list(range(1, number + 1 + len(following))),
        )
        if loser is not None or end:
            listed = [game.deal + 1 for game in filtered_games(db, match, loser, end)]
        return site.render(
            "public/game.html",
            match_id=match_id,
            match=match,
            number=number,
            games=[viewer_data(number, record, f"/matches/{match_id}/games/{number}/analysis")],
            loser=loser,
            end=end,
            previous=max((other for other in listed if other < number), default=None),
            next=min((other for other in listed if other > number), default=None),
        )

    return await site.public_page(request, build)


@router.get("/matches/{match_id}/games/{number}/analysis")
async def analysis(site: TheSite, request: Request, match_id: Id, number: Id) -> Response:
    def read() -> Record:
        with site.read() as db:
            return _records(db, match_id, number, 1)[0]

    return await analysis_of(request, await run_in_threadpool(read))


async def analysis_of(request: Request, record: Record) -> Response:
    """Answers with the game's commentary, or with 202 if the browser is to ask again."""
    found = await ask_analyst(request, commentary, record)
    return Response(found, media_type="application/json") if found else Response(status_code=202)


async def ask_analyst(request: Request, module: ModuleType, subject: Hashable) -> bytes | None:
    analyst = _analyst_of(site_of(request))
    return await analyst.answer(Job(module.__name__, subject), address_of(request), POLL_SECONDS)


def _records(db: sa.Connection, match_id: int, first: int, most: int) -> list[Record]:
    if records := read_matches.records_of(db, match_id, slice(first - 1, first - 1 + most)):
        return records
    games = read_matches.find_match(db, match_id).games
    raise NotFoundError(f"match {match_id} has games 1 to {games}")


@cache
def _analyst_of(site: Site) -> Analyst:
    return Analyst()
