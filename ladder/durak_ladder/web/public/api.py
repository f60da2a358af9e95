"""The read-only JSON API. Its fields are those of ladder.proto.

The docstring of each route is shown to visitors, at /api/ and in the OpenAPI description.
"""

import json
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import quote

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, StreamingResponse

from durak_ladder.names import split_version
from durak_ladder.store import public
from durak_ladder.store.bots import read_bots, versions
from durak_ladder.store.matches import read_matches
from durak_ladder.web.site import Before, BoardSeats, Id, MatchSeats, TheSite
from durak_referee.running.host import Platform


@dataclass
class Problem:
    error: str


@dataclass
class Versions:
    versions: list[public.Version]


@dataclass
class Opponents:
    opponents: list[public.Opponent]


@dataclass
class Matches:
    matches: list[public.Match]


@dataclass
class Health:
    status: str
    takes_uploads: bool


PROBLEMS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem}, 503: {"model": Problem}}
router = APIRouter(prefix="/api", responses=PROBLEMS)


@router.get("/", include_in_schema=False)
def index(site: TheSite, request: Request) -> HTMLResponse:
    return HTMLResponse(site.render("public/api.html", paths=request.app.openapi()["paths"]))


@router.get("/standings", response_model=public.Standings)
async def standings(site: TheSite, request: Request, seats: BoardSeats = None) -> Response:
    """One board: the ranked bots, best first, and then the others."""

    def build(db: sa.Connection) -> str:
        return json.dumps(read_bots.standings(db, seats), default=vars, ensure_ascii=False)

    return await site.public_page(request, build, kind="application/json")


@router.get("/bots/{name}")
def bot(site: TheSite, name: str) -> Versions:
    """A bot's versions and their ratings, newest first."""
    with site.read() as db:
        found = versions.versions_of(db, split_version(name)[0])
        return Versions(read_bots.describe(db, found, viewer=None))


@router.get("/bots/{name}/opponents")
def opponents(site: TheSite, name: str, seats: BoardSeats = None) -> Opponents:
    """Results against each opponent, worst first. Write name@3 for one version."""
    with site.read() as db:
        version = versions.find_version(db, name)
        return Opponents(read_bots.head_to_head(db, version.id, read_bots.board_seats(db, seats)))


@router.get("/matches")
def matches(
    site: TheSite,
    bot: str = "",
    before: Before = 0,
    limit: Annotated[int, Query(ge=1, le=read_matches.MAX_PAGE)] = 20,
    seats: MatchSeats = None,
) -> Matches:
    """Matches, newest first. For the next page, pass the last id as before."""
    with site.read() as db:
        return Matches(read_matches.list_matches(db, bot, before, limit, seats))


@router.get("/matches/{match_id}")
def match(site: TheSite, match_id: Id) -> public.Match:
    """One match. Its seed is empty until it is over."""
    with site.read() as db:
        return read_matches.find_match(db, match_id)


class _RecordsResponse(Response):
    media_type = "application/jsonl"


@router.get("/matches/{match_id}/records", response_class=_RecordsResponse)
def records(site: TheSite, match_id: Id) -> Response:
    """The games of a match that is over, as a record file."""
    with site.read() as db:
        found = read_matches.records_of(db, match_id)
    return _RecordsResponse(
        "".join(f"{record.to_json()}\n" for record in found),
        headers={"Content-Disposition": f'attachment; filename="match-{match_id}.jsonl"'},
    )


@router.get("/bots/{name}/records", response_class=_RecordsResponse)
def records_of_bot(
    site: TheSite,
    name: str,
    against: Annotated[
        list[str] | None, Query(max_length=100, description="Only games with any of these bots.")
    ] = None,
    lost: Annotated[bool, Query(description="Only games whose loss it bore or shared.")] = False,
) -> Response:
    """A bot's rated games as a record file, newest match first. Write name@3 for one version."""
    found = read_matches.records_of_bot(site.ladder.store, name, against or (), lost)
    file = quote(f"{name}{'-lost' * lost}.jsonl", safe="@")
    return StreamingResponse(
        ("".join(f"{record.to_json()}\n" for record in records) for records in found),
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{file}"},
        media_type=_RecordsResponse.media_type,
    )


@router.get("/platform")
def platform(site: TheSite) -> Platform:
    """The processor, C library, runtimes and Python packages that bots get."""
    return site.platform()


@router.get("/health")
def health(site: TheSite) -> Health:
    """200 while the database answers, and otherwise 503. Also at /health."""
    with site.read() as db:
        site.ladder.changes(db)
    return Health("ok", takes_uploads=not site.intake.sandbox_problem)
