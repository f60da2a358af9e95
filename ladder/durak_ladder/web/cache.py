"""Builds public pages one at a time, and keeps them until the ladder changes."""

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.arena.ladder import Ladder

MOST_PAGES = 256
# While readers queue, a page may be this old though the ladder has changed.
CROWD = 3
STALE_SECONDS = 3.0

Build = Callable[[sa.Connection], str]


class _Kept(NamedTuple):
    page: bytes
    changes: int
    checked: float


class PageCache:
    def __init__(self, ladder: Ladder) -> None:
        self._ladder = ladder
        self._pages: dict[Hashable, _Kept] = {}  # least recently checked first
        self._queued = 0
        # More threads would only fight over the interpreter.
        self._builder = ThreadPoolExecutor(1, "pages")

    async def get(self, key: Hashable, build: Build) -> bytes:
        if page := self._recent(key):
            return page
        self._queued += 1
        try:
            return await asyncio.wrap_future(self._builder.submit(self._fresh, key, build))
        finally:
            self._queued -= 1

    def _recent(self, key: Hashable) -> bytes | None:
        kept = self._pages.get(key) if self._queued >= CROWD else None
        return kept.page if kept and monotonic() - kept.checked < STALE_SECONDS else None

    def _fresh(self, key: Hashable, build: Build) -> bytes:
        if page := self._recent(key):  # built for a reader further up the queue
            return page
        with self._ladder.store.read() as db:
            changes, kept = self._ladder.changes(db), self._pages.pop(key, None)
            unchanged = kept and kept.changes == changes
            page = kept.page if kept and unchanged else build(db).encode(errors="replace")
        self._pages[key] = _Kept(page, changes, monotonic())
        if len(self._pages) > MOST_PAGES:
            del self._pages[next(iter(self._pages))]
        return page
