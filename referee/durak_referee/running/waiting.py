"""Waits for a file or a helper process, without blocking the event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from multiprocessing.connection import Connection

from durak_referee.running.helper_process import HelperProcess


@asynccontextmanager
async def running(helper: HelperProcess) -> AsyncIterator[HelperProcess]:
    """Starts the process, and ends it after the block."""
    helper.start()
    try:
        yield helper
    finally:
        helper.pipe.close()  # Closing it in the thread would race with a `send` on the event loop.
        await asyncio.to_thread(helper.close)


async def wait_readable(file: Connection | socket.socket, seconds: float) -> bool:
    """Returns whether the file became readable in time. Loading anyio would slow every start."""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(file, ready.set)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):  # `wait_for` can lose a cancellation.
                await ready.wait()
    finally:
        loop.remove_reader(file)
    return ready.is_set()
