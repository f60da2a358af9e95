"""The thread whose event loop serves both ports."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, contextmanager
from threading import Thread

from durak_ladder.network.door import STOP_SECONDS


@contextmanager
def in_background(*servers: AbstractAsyncContextManager[None]) -> Iterator[None]:
    """Enters once all the servers have started. They stop together."""
    started: list[Future[None]] = [Future() for _ in servers]
    stop: Future[None] = Future()

    async def hold(server: AbstractAsyncContextManager[None], ready: Future[None]) -> None:
        try:
            async with server:
                ready.set_result(None)
                await asyncio.wrap_future(stop)
        except Exception as error:
            if ready.done():
                raise
            ready.set_exception(error)

    async def hold_all() -> None:
        await asyncio.gather(*map(hold, servers, started))

    thread = Thread(target=lambda: asyncio.run(hold_all()), name="network", daemon=True)
    thread.start()
    try:
        for ready in started:
            ready.result()
        yield
    finally:
        stop.set_result(None)
        thread.join(2 * STOP_SECONDS)
