"""Analyses games for visitors: one at a time, in a process that gives way to the ladder."""

import asyncio
import logging
from collections.abc import Hashable
from typing import NamedTuple

from cachetools import LRUCache

from durak_referee.running.helper_process import HelperProcess
from durak_referee.running.priority import VISITOR_NICENESS
from durak_referee.running.waiting import running, wait_readable

REMEMBERED = 1000
MOST_WAITING = 8
MOST_FROM_ONE_ADDRESS = 2
LONGEST_SECONDS = 120

log = logging.getLogger("ladder.visitors")


class Job(NamedTuple):
    """A module whose `main` sends JSON about the subject, which is one game or several."""

    module: str
    subject: Hashable


class Analyst:
    def __init__(self) -> None:
        self._done: LRUCache[Job, bytes] = LRUCache(REMEMBERED)
        self._waiting: dict[Job, tuple[str, asyncio.Task[None]]] = {}
        self._turn = asyncio.Lock()

    async def answer(self, job: Job, address: str, within: float) -> bytes | None:
        """Returns JSON, or None if the visitor must ask again. A job is done only once."""
        if job not in self._done and job not in self._waiting and self._has_room(address):
            self._waiting[job] = address, asyncio.create_task(self._in_turn(job))
        if job in self._waiting:
            await asyncio.wait([self._waiting[job][1]], timeout=within)
        return self._done.get(job)

    def _has_room(self, address: str) -> bool:
        askers = [asker for asker, _ in self._waiting.values()]
        return len(askers) < MOST_WAITING and askers.count(address) < MOST_FROM_ONE_ADDRESS

    async def _in_turn(self, job: Job) -> None:
        try:
            async with self._turn:
                self._done[job] = await _analyse(job)
        except OSError as error:
            log.warning("A game was not analysed: %s", error)
        finally:
            del self._waiting[job]


async def _analyse(job: Job) -> bytes:
    process = HelperProcess(*job, niceness=VISITOR_NICENESS)
    async with running(process):
        if not await wait_readable(process.pipe, LONGEST_SECONDS):
            raise TimeoutError("it took too long")
        return bytes(process.receive())
