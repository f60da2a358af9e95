"""The final's pages and API. Until it is published, they answer as if there were no final."""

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
from durak_ladder.pages.final import ON_THE_LADDER, FinalPages
from durak_ladder.store.db.database import Store
from durak_ladder.store.matches import finals
from durak_ladder.web.public.api import PROBLEMS
from durak_ladder.web.public.replays import analysis_of
from durak_ladder.web.site import Id, TheSite

router = APIRouter()


class PublishedFinal(NamedTuple):
    amendments: int
    pages: FinalPages
    home_page: str
    json: str


@cached(LRUCache(maxsize=1), condition=Condition())
def _read_final(store: Store, amendments: int) -> PublishedFinal:
    with store.read() as db:
        fields = results_json(db)
    pages = FinalPages(FinalResults(**fields), store, ON_THE_LADDER)
    return PublishedFinal(amendments, pages, pages.home(), json.dumps(fields))


def _require_published(site: TheSite) -> PublishedFinal:
    """Routes reach the final only through this, so none can show it before it is published."""
    with site.read() as db:
        amendments = finals.published_state(db)
    if amendments is None:
        raise NotFoundError("no final's results are published yet: come back later")
    return _read_final(site.ladder.store, amendments)


TheFinal = Annotated[PublishedFinal, Depends(_require_published)]


@router.get("/final", include_in_schema=False)
async def home(final: TheFinal) -> HTMLResponse:
    return HTMLResponse(final.home_page)


@router.get("/final/entries/{number}", include_in_schema=False)
async def entry(
    site: TheSite, request: Request, final: TheFinal, number: Annotated[int, Path(ge=0, le=10**6)]
) -> Response:
    return await site.public_page(request, lambda _: final.pages.entry(number), final.amendments)


@router.get("/final/matches/{match}/games/{number}", include_in_schema=False)
async def game(site: TheSite, request: Request, final: TheFinal, match: Id, number: Id) -> Response:
    pages = final.pages
    return await site.public_page(request, lambda _: pages.game(match, number), final.amendments)


@router.get("/final/matches/{match}/games/{number}/analysis", include_in_schema=False)
async def analysis(request: Request, final: TheFinal, match: Id, number: Id) -> Response:
    return await analysis_of(request, await run_in_threadpool(final.pages.record, match, number))


@router.get("/api/final", response_model=FinalResults, responses=PROBLEMS)
async def results(final: TheFinal) -> Response:
    """A contest's results, once they are published, with any amendments."""
    return Response(final.json, media_type="application/json")


class _GzipResponse(StreamingResponse):
    media_type = "application/gzip"


@router.get("/api/final/records", response_class=_GzipResponse, responses=PROBLEMS)
async def records(site: TheSite, final: TheFinal) -> Response:
    """All games of the published final, as a record file in gzip."""
    return _GzipResponse(
        packed_records(site.ladder.store, final.pages.results.matches[-1].number),
        headers={"Content-Disposition": 'attachment; filename="games.jsonl.gz"'},
    )
