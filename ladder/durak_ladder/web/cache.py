"""Builds the public pages, and keeps each one until the ladder changes.

An organiser's command can change the ladder from another process, so a kept page is served only
after asking the database how far the ladder has got. That check has its own thread, so it never
waits for a page that is being built.

A ladder that is playing changes several times a second. While a crowd is reading, a page may
therefore lag new matches and ratings by `STALE_SECONDS`. Whatever adds a line to the history, such
as an upload, a void or a removal, always shows at once.
"""

import asyncio
import hashlib
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from time import monotonic
from typing import NamedTuple

import sqlalchemy as sa
from cachetools import LRUCache

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.people import history

MOST_BYTES = 32 * 2**20
CROWD = 3
"""This many readers at the same moment are a crowd, until the last of them is answered."""
STALE_SECONDS = 10.0
BATCH = 8
"""This many pages of each queue share one transaction, and one trip to the builder's thread."""

Build = Callable[[sa.Connection], str]


class _Progress(NamedTuple):
    """How far the ladder had got at some time: its count of changes, and its last history line."""

    changes: int
    history: int
    time: float


class _KeptPage(NamedTuple):
    body: bytes
    built_at: _Progress


class _Order(NamedTuple):
    key: bytes
    build: Build
    answer: asyncio.Future[bytes]


class PageCache:
    """Use it from the site's event loop only."""

    def __init__(self, ladder: Ladder) -> None:
        self._ladder = ladder
        self._readers, self._is_crowded = 0, False
        self._pages = LRUCache[bytes, _KeptPage](MOST_BYTES, lambda page: len(page.body))
        # Outdated pages have their own queue, so that the standings never wait behind a crawler.
        self._outdated: dict[bytes, _Order] = {}
        self._new: dict[bytes, _Order] = {}
        self._building: asyncio.Task[None] | None = None
        self._latest_check: tuple[Future[_Progress], asyncio.Future[_Progress]] | None = None
        # More threads would only compete for the interpreter.
        self._checker = ThreadPoolExecutor(1, "page checker")
        self._builder = ThreadPoolExecutor(1, "page builder")

    async def get(self, inputs: object, build: Build) -> bytes:
        """Returns a page. The `repr` of `inputs` holds all that it depends on but the database."""
        # A visitor chooses how long an address is, and a digest keeps that out of the memory.
        key = hashlib.sha256(repr(inputs).encode()).digest()
        self._readers += 1
        self._is_crowded |= self._readers >= CROWD
        try:
            # Readers share checks and builds, so one who leaves must not cancel them.
            if page := self._pages.get(key):
                now = await asyncio.shield(self._check())
                if self._is_fresh(page, now):
                    return page.body
            return await asyncio.shield(self._order(key, build))
        finally:
            self._readers -= 1
            self._is_crowded &= self._readers > 0

    def _is_fresh(self, page: _KeptPage, now: _Progress) -> bool:
        then = page.built_at
        may_lag = self._is_crowded and now.time - then.time < STALE_SECONDS
        return then.history == now.history and (may_lag or then.changes == now.changes)

    def _check(self) -> asyncio.Future[_Progress]:
        """Readers share a check only until it starts, as after that it could miss a change."""
        if self._latest_check:
            job, answer = self._latest_check
            if not (job.running() or job.done()):
                return answer
        job = self._checker.submit(self._read_progress)
        self._latest_check = job, asyncio.wrap_future(job)
        return self._latest_check[1]

    def _read_progress(self) -> _Progress:
        with self._ladder.store.read() as db:
            return self._progress(db)

    def _progress(self, db: sa.Connection) -> _Progress:
        return _Progress(self._ladder.changes(db), history.newest_id(db), monotonic())

    def _order(self, key: bytes, build: Build) -> asyncio.Future[bytes]:
        queue = self._outdated if key in self._pages else self._new
        if key not in queue:
            queue[key] = _Order(key, build, asyncio.Future())
        if self._building is None or self._building.done():
            self._building = asyncio.create_task(self._work_off_orders())
        return queue[key].answer

    async def _work_off_orders(self) -> None:
        while self._outdated or self._new:
            queues = self._outdated, self._new
            batch = [queue.pop(key) for queue in queues for key in list(islice(queue, BATCH))]
            pages = await asyncio.wrap_future(self._builder.submit(self._build, batch))
            for order, page in zip(batch, pages, strict=False):
                if isinstance(page, Exception):
                    order.answer.set_exception(page)
                else:
                    self._pages[order.key] = page
                    order.answer.set_result(page.body)

    def _build(self, batch: list[_Order]) -> list[_KeptPage | Exception]:
        pages: list[_KeptPage | Exception] = []
        while len(pages) < len(batch):
            try:
                with self._ladder.store.read() as db:
                    now = self._progress(db)
                    for order in batch[len(pages) :]:
                        pages.append(_KeptPage(order.build(db).encode(errors="replace"), now))
            except Exception as error:  # It may have spoilt the transaction, so start another.
                pages.append(error)
        return pages
