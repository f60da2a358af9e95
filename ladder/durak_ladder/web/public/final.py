"""The finals' pages and API. Until one is published, they answer as if it did not exist."""

import json
from threading import Condition
from typing import Annotated, NamedTuple

from cachetools import LRUCache, cached
from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, StreamingResponse

from durak_ladder.contest.final.playing import packed_records
from durak_ladder.contest.final.results import FinalResults, results_json
from durak_ladder.errors import NotFoundError
from durak_ladder.names import name_key
from durak_ladder.pages.final import FinalPages, on_the_ladder
from durak_ladder.records.analysis import turning
from durak_ladder.store.db.database import Store
from durak_ladder.store.db.schema import SEASON
from durak_ladder.store.matches import finals
from durak_ladder.web.public.api import PROBLEMS
from durak_ladder.web.public.replays import analysis_of, ask_analyst
from durak_ladder.web.site import Id, TheSite


class PublishedFinal(NamedTuple):
    amendments: int
    pages: FinalPages
    home_page: str
    json: str


@cached(LRUCache(maxsize=16), condition=Condition())
def _read_final(store: Store, name: str, amendments: int) -> PublishedFinal:
    with store.read() as db:
        fields = results_json(db, name)
    pages = FinalPages(FinalResults(**fields), store, on_the_ladder(name))
    return PublishedFinal(amendments, pages, pages.home(), json.dumps(fields))


def _require_published(site: TheSite, request: Request) -> PublishedFinal:
    """Routes reach a final only through this, so none can show it before it is published."""
    name = name_key(request.path_params.get("name", SEASON))
    with site.read() as db:
        amendments = finals.published_state(db, name)
    if amendments is None:
        raise NotFoundError("no results are published at this address yet: come back later")
    return _read_final(site.ladder.store, name, amendments)


TheFinal = Annotated[PublishedFinal, Depends(_require_published)]
_pages, _api = APIRouter(include_in_schema=False), APIRouter(responses=PROBLEMS)


@_pages.get("")
async def home(final: TheFinal) -> HTMLResponse:
    return HTMLResponse(final.home_page)


@_pages.get("/show")
async def show(request: Request, final: TheFinal) -> HTMLResponse:
    choices = await run_in_threadpool(lambda: final.pages.show.choices)
    picks = await ask_analyst(request, turning, choices)
    return HTMLResponse(await run_in_threadpool(final.pages.show_page, picks))


@_pages.get("/entries/{number}")
async def entry(
    site: TheSite, request: Request, final: TheFinal, number: Annotated[int, Path(ge=0, le=10**6)]
) -> Response:
    return await site.public_page(request, lambda _: final.pages.entry(number), final.amendments)


@_pages.get("/matches/{match}/games/{number}")
async def game(site: TheSite, request: Request, final: TheFinal, match: Id, number: Id) -> Response:
    pages = final.pages
    return await site.public_page(request, lambda _: pages.game(match, number), final.amendments)


@_pages.get("/matches/{match}/games/{number}/analysis")
async def analysis(request: Request, final: TheFinal, match: Id, number: Id) -> Response:
    return await analysis_of(request, await run_in_threadpool(final.pages.record, match, number))


@_api.get("", response_model=FinalResults)
async def results(final: TheFinal) -> Response:
    """A final's results, once they are published, with any amendments."""
    return Response(final.json, media_type="application/json")


class _GzipResponse(StreamingResponse):
    media_type = "application/gzip"


@_api.get("/records", response_class=_GzipResponse)
async def records(site: TheSite, final: TheFinal) -> Response:
    """All games of a published final, as a record file in gzip."""
    return _GzipResponse(
        packed_records(site.ladder.store, final.pages.results.plan.name),
        headers={"Content-Disposition": 'attachment; filename="games.jsonl.gz"'},
    )


async def _named(name: Annotated[str, Path(description="A checkpoint's name.")]) -> None:
    """Declares the name for the API's description. `_require_published` reads it."""


router = APIRouter()
for _routes, _root in ((_pages, ""), (_api, "/api")):
    router.include_router(_routes, prefix=f"{_root}/final")
    router.include_router(
        _routes, prefix=f"{_root}/finals/{{name}}", dependencies=[Depends(_named)]
    )
