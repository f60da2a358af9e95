"""The final on the ladder's site. Until it is published, these answer as if there were none."""

import json
from threading import Lock
from typing import Annotated, NamedTuple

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
from durak_rules import Record


class _Shown(NamedTuple):
    state: int
    pages: FinalPages
    home: str
    json: str


class Published:
    """The one way from a route to the final. It is read again only after an amendment."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, Lock()
        self._shown: _Shown | None = None

    def shown(self) -> _Shown:
        with self._lock, self._store.read() as db:
            if (state := finals.published_state(db)) is None:
                raise NotFoundError("no final's results are published yet: come back later")
            if self._shown is None or self._shown.state != state:
                fields = results_json(db)
                pages = FinalPages(FinalResults(**fields), ON_THE_LADDER)
                self._shown = _Shown(state, pages, pages.home(), json.dumps(fields))
            return self._shown


def _shown(request: Request) -> _Shown:
    published: Published = request.app.state.final
    return published.shown()


TheFinal = Annotated[_Shown, Depends(_shown)]
router = APIRouter()


@router.get("/final", include_in_schema=False)
async def home(final: TheFinal) -> HTMLResponse:
    return HTMLResponse(final.home)


@router.get("/final/entries/{number}", include_in_schema=False)
async def entry(
    site: TheSite, request: Request, final: TheFinal, number: Annotated[int, Path(ge=0, le=10**6)]
) -> Response:
    return await site.public_page(request, lambda _: final.pages.entry(number), more=final.state)


@router.get("/final/matches/{match}/games/{number}", include_in_schema=False)
async def game(site: TheSite, request: Request, final: TheFinal, match: Id, number: Id) -> Response:
    return await site.public_page(
        request,
        lambda db: final.pages.game(match, number, lambda n: finals.records_of(db, n)[0]),
        more=final.state,
    )


@router.get("/final/matches/{match}/games/{number}/analysis", include_in_schema=False)
async def analysis(
    site: TheSite, request: Request, final: TheFinal, match: Id, number: Id
) -> Response:
    def read() -> Record:
        with site.read() as db:
            return final.pages.record(match, number, lambda n: finals.records_of(db, n)[0])

    return await analysis_of(request, await run_in_threadpool(read))


@router.get("/api/final", response_model=FinalResults, responses=PROBLEMS)
async def results(final: TheFinal) -> Response:
    """A contest's results, once they are published, with any amendments."""
    return Response(final.json, media_type="application/json")


class _Packed(StreamingResponse):
    media_type = "application/gzip"


@router.get("/api/final/records", response_class=_Packed, responses=PROBLEMS)
async def records(site: TheSite, final: TheFinal) -> Response:
    """All games of the published final, as a record file in gzip."""
    return _Packed(
        packed_records(site.ladder.store, final.pages.results.matches[-1].number),
        headers={"Content-Disposition": 'attachment; filename="games.jsonl.gz"'},
    )
