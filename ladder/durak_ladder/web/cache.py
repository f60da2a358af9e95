"""Builds the public pages, and keeps each one until the ladder changes.

An organiser's command can change the ladder from another process, so every request first asks the
database how far the ladder has got. That check has its own thread, so a kept page never waits for
a page that is being built.

A ladder that is playing changes several times a second. While a crowd is reading, a page may
therefore lag new matches and ratings by `STALE_SECONDS`. Whatever adds a line to the history, such
as an upload, a void or a removal, always shows at once.
"""

import asyncio
import hashlib
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from time import monotonic
from typing import NamedTuple

import sqlalchemy as sa
from cachetools import LRUCache

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.people import history

MOST_BYTES = 32 * 2**20
CROWD = 3
"""This many readers at the same moment are a crowd."""
STALE_SECONDS = 10.0

Build = Callable[[sa.Connection], str]


class _Progress(NamedTuple):
    """How far the ladder had got at some time. Both counts only ever grow."""

    changes: int
    history: int
    time: float


class _KeptPage(NamedTuple):
    body: bytes
    built_after: _Progress


class PageCache:
    """Use it from the site's event loop only."""

    def __init__(self, ladder: Ladder) -> None:
        self._ladder, self._readers = ladder, 0
        self._pages = LRUCache[bytes, _KeptPage](MOST_BYTES, lambda page: len(page.body))
        self._latest_check: Future[_Progress] | None = None
        self._checker = ThreadPoolExecutor(1, "page checker")
        # More builders would only compete for the interpreter.
        self._builder = ThreadPoolExecutor(1, "page builder")
        # Outdated pages have a queue of their own, so that the standings never wait behind a
        # crawler. New pages pass a few at a time, which keeps the builder busy.
        self._outdated_queue, self._new_queue = asyncio.Semaphore(1), asyncio.Semaphore(4)

    async def get(self, inputs: object, build: Build) -> bytes:
        """Returns a page. The `repr` of `inputs` holds all that it depends on but the database."""
        # A visitor chooses how long an address is, and a digest keeps that out of the memory.
        key = hashlib.sha256(repr(inputs).encode()).digest()
        self._readers += 1
        try:
            now = await self._check_progress()
            if body := self._kept(key, now):
                return body
            async with self._outdated_queue if key in self._pages else self._new_queue:
                if body := self._kept(key, now):  # A reader further up the queue had it built.
                    return body
                body = await asyncio.wrap_future(self._builder.submit(self._build, build))
                self._pages[key] = _KeptPage(body, now)
                return body
        finally:
            self._readers -= 1

    def _kept(self, key: bytes, now: _Progress) -> bytes | None:
        page = self._pages.get(key)
        if page is None or page.built_after.history < now.history:
            return None
        may_lag = self._readers >= CROWD and now.time - page.built_after.time < STALE_SECONDS
        return page.body if may_lag or page.built_after.changes >= now.changes else None

    async def _check_progress(self) -> _Progress:
        """Readers share a check that has yet to start. One that has started could miss a change."""
        check = self._latest_check
        if check is None or check.running() or check.done():
            check = self._latest_check = self._checker.submit(self._read_progress)
        return await asyncio.shield(asyncio.wrap_future(check))

    def _read_progress(self) -> _Progress:
        with self._ladder.store.read() as db:
            return _Progress(self._ladder.changes(db), history.newest_id(db), monotonic())

    def _build(self, build: Build) -> bytes:
        with self._ladder.store.read() as db:
            return build(db).encode(errors="replace")
