"""The process that referees one visitor's game. When its pipe closes, it ends its bots.

It reads the visitor's moves from the pipe. It writes back only the visitor's views, and last the
whole game or an error.
"""

import asyncio
import signal
from contextlib import suppress
from multiprocessing.connection import Connection

from durak_referee.errors import ArenaError
from durak_referee.leg import play_leg
from durak_referee.play.observer import SeatObserver
from durak_referee.play.table import Deal, seeded_deals
from durak_referee.running.descendants import descendants_stopped, owning_children
from durak_referee.running.waiting import wait_readable
from durak_referee.seats.callback import CallbackSeat
from durak_referee.seats.process import ProcessSeat
from durak_referee.seats.timing import TICK, SeatState, TimedDealer
from durak_referee.spec import MatchSpec
from durak_rules import Move, View

VISITOR, VISITOR_INDEX = "visitor", 0
# Bots run for a moment this often, or gRPC would take an unanswered ping for a dead peer.
STOPPED_SECONDS = 3.0


def deal_of(spec: MatchSpec) -> Deal:
    return next(seeded_deals(spec.seed, spec.deals, len(spec.bots) + 1))


class _VisitorsSeat(CallbackSeat):
    """While the visitor thinks, the bots are stopped: they use neither cores nor their clocks."""

    def __init__(self, site: Connection) -> None:
        super().__init__(VISITOR, self._next_move)
        self._site = site

    async def serve(self, state: SeatState, dealer: TimedDealer) -> None:
        self._states = dealer.states
        state.connected.set_result(None)  # Otherwise the bots' CPU time would be excused.
        await super().serve(state, dealer)

    async def _next_move(self, view: View) -> Move:
        while not await wait_readable(self._site, TICK):
            # A bot can wake itself with a timer, but its bank limits what it can use that way.
            for state in self._states:
                if state.clock and (fault := state.clock.fault()):
                    state.end_stream(fault)
            if not any(state.is_away for state in self._states):
                with descendants_stopped(lambda: not self._site.poll()):
                    self._site.poll(STOPPED_SECONDS)
        move: Move = self._site.recv()
        return move


async def _referee(spec: MatchSpec, site: Connection) -> None:
    task = asyncio.current_task()
    assert task
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    seats = [_VisitorsSeat(site), *map(ProcessSeat, spec.bots)]
    observer = SeatObserver(VISITOR_INDEX, site.send)
    try:
        await play_leg(seats, [deal_of(spec)], spec, site.send, observer)
    except ArenaError as error:
        site.send(error)


def main(site: Connection, spec: MatchSpec) -> None:
    with suppress(asyncio.CancelledError), owning_children():
        asyncio.run(_referee(spec, site))
