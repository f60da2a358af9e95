"""Opens the server's ports, and runs the thread that serves them."""

import asyncio
import errno
import os
import socket
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, ExitStack, contextmanager
from threading import Thread

from durak_ladder.connections import BACKLOG, STOP_SECONDS
from durak_ladder.locations import is_wildcard, join_address
from durak_referee.errors import ArenaError

_NOT_OURS = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)


@contextmanager
def listen(host: str, ports: Sequence[int], flag: str) -> Iterator[list[socket.socket]]:
    """Listens on the first of `ports` that is free.

    A wildcard host means both IPv4 and IPv6, and a name means all of its addresses.
    """
    for port in ports:
        with ExitStack() as stack:
            try:
                listeners = _listeners(host, port, stack)
            except (OSError, UnicodeError) as error:
                problem = f"cannot listen on {join_address(host, port)}: {_reason(error)}"
                continue
            yield listeners
            return
    raise ArenaError(f"{problem}. Choose another {flag} or --host")


def _listeners(host: str, port: int, stack: ExitStack) -> list[socket.socket]:
    # Each family gets a socket of its own, so that an IPv4 client keeps its own address.
    name = None if is_wildcard(host) else host.strip("[]")
    found = socket.getaddrinfo(name, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    listeners = []
    for family, _, _, _, (address, _, *scope) in dict.fromkeys(found):
        try:
            listener = socket.create_server((address, port, *scope), family=family, backlog=BACKLOG)
        except OSError as error:
            # If the port is taken on even one address, some clients would reach another program.
            if error.errno not in _NOT_OURS:
                raise
        else:
            listeners.append(stack.enter_context(listener))
            port = listener.getsockname()[1]
    if not listeners:
        raise OSError(errno.EADDRNOTAVAIL, None)
    return listeners


def _reason(error: OSError | UnicodeError) -> str:
    if isinstance(error, socket.gaierror | UnicodeError):
        return "no address has that name"
    return os.strerror(error.errno or 0)


@contextmanager
def in_background(*servers: AbstractAsyncContextManager[None]) -> Iterator[None]:
    """Runs the servers in a thread. The block is entered once all have started, and stops them."""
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
