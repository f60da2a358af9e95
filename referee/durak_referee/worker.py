"""The process in which matches are refereed, one at a time. `match.play_match` starts it.

It reads specs from its pipe, and writes back lists of games, and then a result or an error. When
the pipe closes, however the parent died, it ends its bots and exits.
"""

import asyncio
import gc
import signal
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection

from durak_referee.errors import ArenaError
from durak_referee.leg import play_leg
from durak_referee.play.table import deals_of
from durak_referee.result import Game, MatchResult
from durak_referee.running.descendants import PausableLoop, owning_children
from durak_referee.running.priority import MATCH_NICENESS, lower_priority
from durak_referee.seats.process import ProcessSeat
from durak_referee.spec import MatchSpec

REPORT_EVERY = 0.1


async def _play(spec: MatchSpec, parent: Connection) -> MatchResult | ArenaError:
    games: list[Game] = []
    seats = [ProcessSeat(bot) for bot in spec.bots]
    loop = asyncio.get_running_loop()
    assert isinstance(loop, PausableLoop)

    def hand_over() -> None:
        if games:
            with suppress(OSError):
                parent.send(games)
            games.clear()

    async def keep_reporting() -> None:
        while True:
            await asyncio.sleep(REPORT_EVERY)
            loop.pause_with_parent()
            hand_over()

    reporter = asyncio.create_task(keep_reporting())
    try:
        for leg in spec.legs:
            title = f"deals {spec.deals.start} to {spec.deals.stop - 1}, leg {leg}"
            with owning_children(), ExitStack() as logs:
                for seat, path in zip(seats, spec.logs, strict=False):
                    from durak_referee.running.log_file import saving_to_file  # It loads slowly.

                    logs.enter_context(saving_to_file(seat.report.log, path, title))
                await play_leg(seats, deals_of(spec, leg), spec, games.append)
    except ArenaError as error:
        hand_over()
        return error
    finally:
        reporter.cancel()
    hand_over()
    return MatchResult([], [seat.report for seat in seats])


async def _serve(parent: Connection) -> None:
    loop, serving = asyncio.get_running_loop(), asyncio.current_task()
    assert serving

    def leave() -> None:
        loop.remove_reader(parent.fileno())
        if not serving.cancelling():
            serving.cancel()

    while True:
        spec = parent.recv()
        if spec.in_background:
            lower_priority(MATCH_NICENESS)
        # The parent says nothing during a match, so a readable socket is a closed one.
        loop.add_reader(parent.fileno(), leave)
        loop.add_signal_handler(signal.SIGTERM, leave)
        result = await _play(spec, parent)
        loop.remove_signal_handler(signal.SIGTERM)
        loop.remove_reader(parent.fileno())
        parent.send(result)
        gc.collect()  # A match as a whole does leave cycles, which hold megabytes.


def main(parent: Connection) -> None:
    # Games make no reference cycles, and looking for some would slow a fast match a lot.
    gc.set_threshold(200_000)
    with suppress(asyncio.CancelledError), asyncio.Runner(loop_factory=PausableLoop) as runner:
        runner.run(_serve(parent))
