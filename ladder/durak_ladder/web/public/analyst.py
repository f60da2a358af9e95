"""Analyses games for visitors: one at a time, in a process that gives way to the ladder."""

import asyncio
import logging

from cachetools import LRUCache

from durak_ladder.records.analysis import commentary
from durak_referee.running.helper_process import HelperProcess
from durak_referee.running.priority import VISITOR_NICENESS
from durak_referee.running.waiting import running, wait_readable
from durak_rules import Record

REMEMBERED = 1000
MOST_WAITING = 8
MOST_FROM_ONE_ADDRESS = 2
LONGEST_SECONDS = 120

log = logging.getLogger("ladder.visitors")


class Analyst:
    def __init__(self) -> None:
        self._done: LRUCache[Record, bytes] = LRUCache(REMEMBERED)
        self._waiting: dict[Record, tuple[str, asyncio.Task[None]]] = {}
        self._turn = asyncio.Lock()

    async def commentary(self, game: Record, address: str, within: float) -> bytes | None:
        """Returns JSON, or None if the visitor must ask again. A game is analysed only once."""
        if game not in self._done and game not in self._waiting and self._has_room(address):
            self._waiting[game] = address, asyncio.create_task(self._in_turn(game))
        if game in self._waiting:
            await asyncio.wait([self._waiting[game][1]], timeout=within)
        return self._done.get(game)

    def _has_room(self, address: str) -> bool:
        askers = [asker for asker, _ in self._waiting.values()]
        return len(askers) < MOST_WAITING and askers.count(address) < MOST_FROM_ONE_ADDRESS

    async def _in_turn(self, game: Record) -> None:
        try:
            async with self._turn:
                self._done[game] = await _analyse(game)
        except OSError as error:
            log.warning("A game was not analysed: %s", error)
        finally:
            del self._waiting[game]


async def _analyse(game: Record) -> bytes:
    process = HelperProcess(commentary.__name__, game, niceness=VISITOR_NICENESS)
    async with running(process):
        if not await wait_readable(process.pipe, LONGEST_SECONDS):
            raise TimeoutError("it took too long")
        return bytes(process.receive())
