"""What all routes share."""

import math
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Annotated, Generic, NamedTuple, TypeVar

import sqlalchemy as sa
from fastapi import Depends, Path, Query, Request
from fastapi.responses import HTMLResponse

from durak_ladder.arena.intake import Intake
from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.settings import Settings
from durak_ladder.store.schema import MAX_ID
from durak_ladder.web.throttle import Throttle
from durak_referee.errors import NotFoundError

T = TypeVar("T")
CACHED_PAGES = 64

Seats = Annotated[int | None, Query(ge=2, le=4, description="Unset, the smallest table played.")]
PageNumber = Annotated[int, Query(ge=1, le=MAX_ID)]
Before = Annotated[int, Query(ge=0, le=MAX_ID, description="Only matches with a smaller id.")]
Id = Annotated[int, Path(ge=1, le=MAX_ID)]


class Site:
    def __init__(self, ladder: Ladder, settings: Settings, intake: Intake, grpc_port: int) -> None:
        self.ladder, self.settings, self.intake = ladder, settings, intake
        self.grpc_port = grpc_port
        self.read = ladder.store.read
        self.joins = Throttle(per_hour=20)
        self._pages: dict[str, bytes] = {}
        self._changes = -1
        self._lock = Lock()

    def public_page(self, request: Request, build: Callable[[sa.Connection], str]) -> HTMLResponse:
        """A page that is the same for everybody, kept until the ladder changes."""
        key = f"{request.url.path}?{request.url.query}"
        # Threads that build pages side by side only fight over the interpreter.
        with self._lock, self.read() as db:
            if (changes := self.ladder.changes(db)) != self._changes:
                self._pages, self._changes = {}, changes
            page = self._pages.pop(key, None) or build(db).encode(errors="replace")
            self._pages[key] = page
            if len(self._pages) > CACHED_PAGES:
                del self._pages[next(iter(self._pages))]
        return HTMLResponse(page)


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]


class Page(NamedTuple, Generic[T]):
    rows: Sequence[T]
    number: int
    last: int


def paged(rows: Sequence[T], number: int, size: int) -> Page[T]:
    last = max(1, math.ceil(len(rows) / size))
    if number > last:
        raise NotFoundError(f"there is no page {number}: this list ends at page {last}")
    return Page(rows[(number - 1) * size : number * size], number, last)
