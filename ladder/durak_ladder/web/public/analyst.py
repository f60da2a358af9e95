"""Analyses games for visitors: one at a time, in a process that gives way to the ladder."""

import asyncio
import logging
from contextlib import suppress

from durak_ladder.records.analysis import commentary
from durak_referee.running.priority import for_a_visitor
from durak_rules import Record

REMEMBERED = 1000
MOST_WAITING = 8
MOST_FROM_ONE_ADDRESS = 2
LONGEST_SECONDS = 120

log = logging.getLogger("ladder.visitors")


class Analyst:
    def __init__(self) -> None:
        self._done: dict[Record, bytes] = {}  # oldest first
        self._waiting: dict[Record, tuple[str, asyncio.Task[None]]] = {}
        self._turn = asyncio.Lock()

    async def commentary(self, game: Record, address: str, within: float) -> bytes | None:
        """As JSON, or None if the asker is to come back. Those who ask share the work."""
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
        except OSError as error:  # a timeout is one
            log.warning("A game was not analysed: %s", str(error) or "it took too long")
        finally:
            del self._waiting[game]
        if len(self._done) > REMEMBERED:
            del self._done[next(iter(self._done))]


async def _analyse(game: Record) -> bytes:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *for_a_visitor(commentary.__name__), stdin=pipe, stdout=pipe, start_new_session=True
    )
    try:
        async with asyncio.timeout(LONGEST_SECONDS):
            found, _ = await process.communicate(game.to_json().encode())
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    if process.returncode:
        raise OSError(f"its process ended with status {process.returncode}")
    return found
