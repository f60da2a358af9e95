"""The replay of a ladder game."""

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response

from durak_ladder.errors import NotFoundError
from durak_ladder.store import read_matches
from durak_ladder.web.site import Id, TheSite
from durak_ladder.web.standalone import viewer_data

router = APIRouter(include_in_schema=False)


@router.get("/matches/{match_id}/games/{number}")
async def game(site: TheSite, request: Request, match_id: Id, number: Id) -> Response:
    def build(db: sa.Connection) -> str:
        found = read_matches.find_match(db, match_id)
        records = read_matches.records_of(db, match_id, slice(number - 1, number))
        if not records:
            raise NotFoundError(f"match {match_id} has games 1 to {found.games}")
        games = [viewer_data(number, records[0])]
        return site.render("game.html", match=found, number=number, games=games)

    return await site.public_page(request, build)
