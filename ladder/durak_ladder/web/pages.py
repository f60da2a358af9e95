"""The pages that anybody can read."""

import re
from functools import cache
from importlib.resources import files
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from markdown_it import MarkdownIt
from markupsafe import Markup

from durak_ladder.errors import NotFoundError
from durak_ladder.store import read_bots, read_details, read_matches, versions
from durak_ladder.store.schema import HOUSE
from durak_ladder.web.charts import Scale, rating_chart
from durak_ladder.web.rendering import HERE, render
from durak_ladder.web.site import Before, BoardSeats, Id, Page, PageNumber, TheSite, paged
from durak_ladder.web.standalone import viewer_data
from durak_rules import End

BOARD_ROWS = 50
MATRIX_BOTS = 8
LIST_ROWS = 30
SHORT_LIST_ROWS = 12
PROTO_FILES = ("referee.proto", "ladder.proto")

router = APIRouter(include_in_schema=False)


@router.get("/")
async def standings(
    site: TheSite, request: Request, seats: BoardSeats = None, page: PageNumber = 1
) -> Response:
    def build(db: sa.Connection) -> str:
        board = read_bots.standings(db, seats)
        shown = paged(board.standings, page, BOARD_ROWS)
        rated = [row for row in shown.rows if row.games]
        ranked = [row for row in rated if row.rank] or rated
        top = [row for row in board.standings if row.games][:MATRIX_BOTS]
        edges = [edge for row in ranked for edge in (row.low, row.high)]
        return render(
            "standings.html",
            board=board,
            page=shown,
            sizes=sorted({*site.settings.seats, board.seats}),
            scale=Scale.covering(edges + [row.elo for row in rated]),
            top=top,
            matrix=read_details.matrix(db, top, board.seats),
            only_house=all(row.owner == HOUSE for row in board.standings),
        )

    return await site.public_page(request, build)


@router.get("/bots/{name}")
async def bot(
    site: TheSite,
    request: Request,
    name: str,
    version: Annotated[int | None, Query(ge=1, le=10**8)] = None,
    seats: BoardSeats = None,
    opponents: PageNumber = 1,
    older: PageNumber = 1,
) -> Response:
    def build(db: sa.Connection) -> str:
        row = versions.find_version(db, f"{name}@{version}" if version else name)
        size = read_bots.board_seats(db, seats)
        listed = paged(versions.versions_of(db, row.name), older, SHORT_LIST_ROWS)
        shown, *described = read_bots.describe(db, [row, *listed.rows], viewer=None)
        career = read_details.career(db, row.id, size)
        return render(
            "bot.html",
            bot=shown,
            seats=size,
            sizes=sorted({*site.settings.seats, size}),
            rating=next((rating for rating in shown.ratings if rating.seats == size), None),
            career=career,
            chart=rating_chart(career.history),
            versions=Page(described, listed.number, listed.last),
            opponents=paged(read_bots.head_to_head(db, row.id, size), opponents, SHORT_LIST_ROWS),
            matches=read_matches.list_matches(db, f"{row.name}@{row.number}", 0, 8),
        )

    return await site.public_page(request, build)


@router.get("/matches")
async def matches(site: TheSite, request: Request, bot: str = "", before: Before = 0) -> Response:
    def build(db: sa.Connection) -> str:
        found = read_matches.list_matches(db, bot, before, LIST_ROWS + 1)
        older = found[LIST_ROWS - 1].id if len(found) > LIST_ROWS else None
        return render(
            "matches.html", matches=found[:LIST_ROWS], bot=bot, before=before, older=older
        )

    return await site.public_page(request, build)


@router.get("/matches/{match_id}")
async def match(
    site: TheSite,
    request: Request,
    match_id: Id,
    loser: Annotated[int | None, Query(ge=0, le=3)] = None,
    end: End | None = None,
    page: PageNumber = 1,
) -> Response:
    def build(db: sa.Connection) -> str:
        found = read_matches.find_match(db, match_id)
        if loser is not None and loser >= len(found.entries):
            raise NotFoundError(f"loser must be from 0 to {len(found.entries) - 1} in this match")
        games = read_matches.games_of(db, match_id) if found.finished else []
        chosen = [
            game
            for game in games
            if end in (None, game.outcome.end)
            and loser in (None, *(game.seating[seat] for seat in game.outcome.losers))
        ]
        shown = paged(chosen, page, LIST_ROWS)
        return render("match.html", match=found, page=shown, loser=loser, end=end, ends=list(End))

    return await site.public_page(request, build)


@router.get("/matches/{match_id}/games/{number}")
async def game(site: TheSite, request: Request, match_id: Id, number: Id) -> Response:
    def build(db: sa.Connection) -> str:
        found = read_matches.find_match(db, match_id)
        records = read_matches.records_of(db, match_id, slice(number - 1, number))
        if not records:
            raise NotFoundError(f"match {match_id} has games 1 to {found.games}")
        games = [viewer_data(number, records[0])]
        return render("game.html", match=found, number=number, games=games)

    return await site.public_page(request, build)


@router.get("/take-part")
async def take_part(site: TheSite, request: Request) -> HTMLResponse:
    server = f"{request.url.netloc.removesuffix(f':{request.url.port}')}:{site.grpc_port}"
    values = {"settings": site.settings, "server": server, "protos": PROTO_FILES}
    return HTMLResponse(render("take_part.html", **values))


@router.get("/rules")
async def rules() -> HTMLResponse:
    return HTMLResponse(_rules_page())


@router.get("/protocol/{name}")
async def proto_file(name: str) -> PlainTextResponse:
    if name not in PROTO_FILES:
        raise NotFoundError(f"the protocol's files are {' and '.join(PROTO_FILES)}")
    return PlainTextResponse((files("durak_protocol.v1") / name).read_text(encoding="utf-8"))


@cache
def _rules_page() -> str:
    # A wheel has a copy of the page. An editable install runs from the checkout.
    folder = HERE if (HERE / "rules.md").is_file() else HERE.parents[2] / "docs"
    html = MarkdownIt("js-default").render((folder / "rules.md").read_text(encoding="utf-8"))
    # The keyboard must be able to reach whatever scrolls.
    html = re.sub("<(pre|table)>", r'<\1 tabindex="0">', html)
    return render("rules.html", rules=Markup(html))
