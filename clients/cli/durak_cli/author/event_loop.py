"""Runs the referee of `play`, `referee` and `rerun` inside the command's own process."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

from durak_referee.running.descendants import owning_children

T = TypeVar("T")


def run(main: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine. SIGTERM or a closed output stops its bots, and ends it quietly."""

    def report(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        if not isinstance(context.get("exception"), SystemExit | KeyboardInterrupt):
            loop.default_exception_handler(context)

    received: list[int] = []

    async def guarded() -> T:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task
        loop.set_exception_handler(report)

        def stop(number: int) -> None:
            received.append(number)
            task.cancel()

        # The handler in `main` raises, which could interrupt the start or the stop of a bot.
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:
                loop.add_signal_handler(number, stop, number)
        with owning_children():
            return await main

    try:
        return asyncio.run(guarded())
    except asyncio.CancelledError:
        if not received:
            raise
        raise SystemExit(128 + received[0]) from None
