"""What all routes share: the site, the types of their parameters, and paging through lists."""

import ipaddress
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated, Generic, NamedTuple, TypeVar

from fastapi import Depends, Path, Query, Request, Response

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.uploads.intake import Intake
from durak_ladder.deadline import deadline_words
from durak_ladder.errors import NotFoundError
from durak_ladder.pages.rendering import render
from durak_ladder.settings import Settings
from durak_ladder.store.db.schema import MAX_ID, SEASON, now
from durak_ladder.store.matches import finals
from durak_ladder.store.people.users import User, ladder_id
from durak_ladder.web.cache import Build, PageCache
from durak_referee.errors import HostError
from durak_referee.running.host import Platform

POLL_SECONDS = 2.0
"""The longest that a request waits for news. It holds a connection, so the browser asks again."""

T = TypeVar("T")

BoardSeats = Annotated[
    int | None, Query(ge=2, le=4, description="Unset, the smallest table played.")
]
MatchSeats = Annotated[int | None, Query(ge=2, le=4, description="Unset, all table sizes.")]
PageNumber = Annotated[int, Query(ge=1, le=MAX_ID)]
Before = Annotated[int, Query(ge=0, le=MAX_ID, description="Only matches with a smaller id.")]
Id = Annotated[int, Path(ge=1, le=MAX_ID)]


class Site:
    def __init__(
        self,
        ladder: Ladder,
        settings: Settings,
        intake: Intake,
        grpc_port: int,
        platform: Callable[[], Platform],
    ) -> None:
        self.ladder, self.settings, self.intake = ladder, settings, intake
        self.grpc_port, self.platform = grpc_port, platform
        self.read = ladder.store.read
        with self.read() as db:
            self.mark = ladder_id(db)
        self._cache = PageCache(ladder)
        self._has_final = False

    def deadline(self, user: User | None = None) -> str:
        """Returns the sentence about the deadline. A team with an extension is told its own."""
        if not (closes_at := self.ladder.deadline_of(user)):
            return ""
        own = "" if closes_at == self.ladder.closes_at else "Your team has an extension. "
        return own + deadline_words(closes_at, now())

    @property
    def is_closed(self) -> bool:
        return bool((closes_at := self.ladder.closes_at) and now() > closes_at)

    @property
    def has_final(self) -> bool:
        """Whether the season's final is published, which cannot be undone."""
        if not self._has_final:
            with suppress(HostError), self.read() as db:  # A page must still tell of that failure.
                self._has_final = SEASON in finals.published_names(db)
        return self._has_final

    def render(self, template: str, **values: object) -> str:
        """Renders a template that extends base.html. It reads the database, so use a thread."""
        return render(template, self.ladder.zone, site=self, **values)

    async def public_page(
        self, request: Request, build: Build, inputs: object = None, kind: str = "text/html"
    ) -> Response:
        """Answers with a cached page, so `build` must give the same page to every visitor.

        `inputs` is whatever the page depends on, besides its address and the database.
        """
        address = request.scope["path"], request.scope["query_string"]
        not_stored = hash(self.settings), self.deadline(), self.intake.sandbox_problem
        page = await self._cache.get((address, not_stored, inputs), build)
        # Browsers and proxies may keep it, but must ask each time whether it has changed.
        headers = {"ETag": f'"{hash(page):x}"', "Cache-Control": "no-cache"}
        if headers["ETag"] in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(page, headers=headers, media_type=kind)


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


async def _site(request: Request) -> Site:
    return site_of(request)  # FastAPI would run a function that is not async in a thread.


TheSite = Annotated[Site, Depends(_site)]


class ListPage(NamedTuple, Generic[T]):
    """One page of a long list, with its number and that of the last page."""

    rows: Sequence[T]
    number: int
    last: int


def paged(rows: Sequence[T], number: int, size: int) -> ListPage[T]:
    last = max(1, math.ceil(len(rows) / size))
    if number > last:
        raise NotFoundError(f"there is no page {number}: this list ends at page {last}")
    return ListPage(rows[(number - 1) * size : number * size], number, last)


def address_of(request: Request) -> str:
    """Returns the visitor's address. For IPv6 it is the /64 network, as one subscriber has that."""
    host = request.client.host if request.client else ""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
