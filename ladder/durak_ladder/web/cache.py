"""Answers the readers of public pages in turn, and keeps each page until the ladder changes.

Keeps the part of a bot's page that grows with its matches, while other bots play on.
"""

import asyncio
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.bots import read_bots
from durak_ladder.store.matches import fits
from durak_ladder.store.people import history

MOST_BYTES = 32 * 2**20
BATCH = 64
"""Readers who share one transaction, and one trip to the builder's thread and back."""
# While this many queue, a page may lag the ladder's play a little, but not what people change.
CROWD = 3
STALE_SECONDS = 10.0

Build = Callable[[sa.Connection], str]


class _Reader(NamedTuple):
    key: Hashable
    build: Build
    answer: asyncio.Future[bytes]


class _Stamp(NamedTuple):
    """How far the ladder had got when a page was last known to be right."""

    changes: int
    history: int
    at: float

    def is_just_before(self, now: "_Stamp") -> bool:
        return self.history == now.history and now.at - self.at < STALE_SECONDS


class PageCache:
    """A crowd waits in one queue, whatever it reads, so that no kind of page bears all the wait."""

    def __init__(self, ladder: Ladder) -> None:
        self._ladder = ladder
        self._pages: OrderedDict[Hashable, tuple[bytes, _Stamp]] = OrderedDict()
        self._bytes = 0
        self._queue: deque[_Reader] = deque()
        self._serving: asyncio.Task[None] | None = None
        # More threads would only fight over the interpreter.
        self._builder = ThreadPoolExecutor(1, "pages")

    async def get(self, key: Hashable, build: Build) -> bytes:
        reader = _Reader(key, build, asyncio.get_running_loop().create_future())
        self._queue.append(reader)
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        return await reader.answer

    async def _serve(self) -> None:
        queue = self._queue
        while queue:
            batch = [queue.popleft() for _ in range(min(BATCH, len(queue)))]
            answers = await asyncio.wrap_future(self._builder.submit(self._answers, batch))
            queue.extendleft(reversed(batch[len(answers) :]))
            for reader, answer in zip(batch, answers, strict=False):
                if reader.answer.cancelled():
                    continue
                if isinstance(answer, bytes):
                    reader.answer.set_result(answer)
                else:
                    reader.answer.set_exception(answer)

    def _answers(self, batch: Sequence[_Reader]) -> list[bytes | Exception]:
        """They end with the first error, which may have spoilt the transaction."""
        answers: list[bytes | Exception] = []
        try:
            with self._ladder.store.read() as db:
                now = _Stamp(self._ladder.changes(db), history.newest_id(db), monotonic())
                for reader in batch:
                    answers.append(self._page(db, reader, now, len(batch) >= CROWD))
        except Exception as error:
            answers.append(error)
        return answers

    def _page(self, db: sa.Connection, reader: _Reader, now: _Stamp, crowded: bool) -> bytes:
        page, stamp = self._pages.pop(reader.key, (b"", None))
        self._bytes -= len(page)
        if stamp and stamp.changes == now.changes:
            stamp = now
        elif not (stamp and crowded and stamp.is_just_before(now)):
            page, stamp = reader.build(db).encode(errors="replace"), now
        self._pages[reader.key] = page, stamp
        self._bytes += len(page)
        while self._bytes > MOST_BYTES:  # those that were read longest ago go first
            _, (dropped, _) = self._pages.popitem(last=False)
            self._bytes -= len(dropped)
        return page


MOST_CAREERS = 1000
"""Each takes some 40 kB on a ladder of 200 bots."""


class Careers:
    """For the thread that builds pages."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, tuple[Hashable, read_bots.Career]] = OrderedDict()

    def of(self, db: sa.Connection, version_id: int, seats: int, games: int) -> read_bots.Career:
        """`games` are those that its rating counts."""
        key, stamp = (version_id, seats), (games, fits.retracted(db))
        was, career = self._kept.pop(key, (None, None))
        if career is None or was != stamp:
            career = read_bots.career(db, version_id, seats)
        # Else a fit is on its way, which will add a point or mend the count.
        if career.history and career.history[-1].games == games:
            self._kept[key] = stamp, career
        if len(self._kept) > MOST_CAREERS:
            self._kept.popitem(last=False)
        return career
