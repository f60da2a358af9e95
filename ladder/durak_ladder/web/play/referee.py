"""The process that referees one friendly. When its pipe to the site closes, it ends its bots.

Its input is a spec. From the pipe it reads the visitor's moves, and to it it writes the visitor's
views, and last the game or an error.
"""

import asyncio
import os
import pickle
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from durak_referee.errors import ArenaError
from durak_referee.leg import play_leg
from durak_referee.play.observer import SeatObserver
from durak_referee.play.table import Deal, seeded_deals
from durak_referee.running.descendants import descendants_stopped, owning_children
from durak_referee.seats.arbiter import TICK, Arbiter
from durak_referee.seats.callback import CallbackSeat
from durak_referee.seats.link import SeatLink
from durak_referee.seats.process import ProcessSeat
from durak_referee.spec import MatchSpec
from durak_rules import Move, View

VISITOR, VISITORS_PLACE = "visitor", 0
# Bots run for a moment this often, or gRPC would take an unanswered ping for a dead peer.
STOPPED_SECONDS = 3.0


def deal_of(spec: MatchSpec) -> Deal:
    return next(seeded_deals(spec.seed, spec.deals, len(spec.bots) + 1))


async def has_mail(pipe: Connection, within: float) -> bool:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(pipe.fileno(), ready.set)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(within):
                await ready.wait()
    finally:
        loop.remove_reader(pipe.fileno())
    return ready.is_set()


class _VisitorsSeat(CallbackSeat):
    """While the visitor thinks, the bots are stopped: they use neither cores nor their clocks."""

    def __init__(self, site: Connection) -> None:
        super().__init__(VISITOR, self._next_move)
        self._site = site

    async def keep(self, link: SeatLink, arbiter: Arbiter) -> None:
        self._links = arbiter.links
        link.connected.set_result(None)  # or bots would be excused all that they burn meanwhile
        await super().keep(link, arbiter)

    async def _next_move(self, view: View) -> Move | None:
        while not await has_mail(self._site, TICK):
            # A bot can wake itself with a timer. Its bank bounds what it burns that way.
            for link in self._links:
                if link.clock and (fault := link.clock.fault()):
                    link.end_stream(fault)
            if not any(link.is_away for link in self._links):
                with descendants_stopped(lambda: not self._site.poll()):
                    self._site.poll(STOPPED_SECONDS)
        move: Move | None = self._site.recv()
        return move


async def _referee(spec: MatchSpec, site: Connection) -> None:
    task = asyncio.current_task()
    assert task
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    seats = [_VisitorsSeat(site), *map(ProcessSeat, spec.bots)]
    observer = SeatObserver(VISITORS_PLACE, site.send)
    try:
        await play_leg(seats, [deal_of(spec)], spec, site.send, observer)
    except ArenaError as error:
        site.send(error)


def main() -> None:
    with suppress(EOFError, ConnectionError, asyncio.CancelledError), owning_children():
        asyncio.run(_referee(pickle.load(sys.stdin.buffer), Connection(int(sys.argv[1]))))
    os._exit(0)  # the site is waiting, and all is cleaned up
