"""Serves the website with uvicorn, on the connections that a `ConnectionLimiter` lets in."""

import asyncio
import gc
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from time import monotonic
from typing import TypeVar

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from durak_ladder.arena.uploads.arrival import LONGEST_SECONDS
from durak_ladder.connections import (
    WAIT_SECONDS,
    ClientConnection,
    ConnectionLimiter,
    connection_cap,
)
from durak_ladder.server.tls import Tls
from durak_ladder.settings import Settings

FILES_EACH = 2
"""A connection holds two files open: its socket, and a static file or an upload."""
BYTES_A_SECOND = 10_000
"""A client gets a second more for sending or reading this much."""
OBJECTS_A_COLLECTION = 10_000
"""At Python's threshold of 700, the garbage collector walks objects that are about to be freed."""

T = TypeVar("T")


@asynccontextmanager
async def serving(
    app: ASGIApp, settings: Settings, listeners: Sequence[socket.socket], tls: Tls | None, jobs: int
) -> AsyncIterator[None]:
    gc.set_threshold(OBJECTS_A_COLLECTION)
    cap, proxies = connection_cap(FILES_EACH, jobs), settings.trusted_proxies
    config = uvicorn.Config(
        _with_deadlines(_reading_to_the_end(app)),
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        limit_concurrency=4 * cap,  # A request runs on after its client has hung up.
        forwarded_allow_ips=None if proxies is None else list(proxies),
    )
    config.load()
    server, loop = uvicorn.Server(config), asyncio.get_running_loop()

    async def serve(connection: ClientConnection) -> None:
        protocol = _HttpProtocol(server, connection)
        context = tls.certificate.for_website if tls else None
        await loop.connect_accepted_socket(lambda: protocol, connection.socket, ssl=context)
        await protocol.lost.wait()

    running = asyncio.create_task(server.serve(sockets=[]))
    async with ConnectionLimiter("The website", cap, serve).open(listeners):
        yield
    server.should_exit = server.force_exit = True
    await running


class _HttpProtocol(H11Protocol):
    def __init__(self, server: uvicorn.Server, connection: ClientConnection) -> None:
        super().__init__(server.config, server.server_state, {"connection": connection})
        self._connection, self._opened = connection, monotonic()
        self.lost = asyncio.Event()

    def data_received(self, data: bytes) -> None:
        # Bytes put the deadline off even when no route reads them, because a browser shows why its
        # upload was refused only once it has sent all of it.
        connection = self._connection
        latest = min(monotonic() + WAIT_SECONDS, self._opened + LONGEST_SECONDS)
        earned = connection.due + len(data) / BYTES_A_SECOND
        connection.due = max(connection.due, min(earned, latest))
        super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self.lost.set()
        super().connection_lost(exc)


def _reading_to_the_end(app: ASGIApp) -> ASGIApp:
    """Sends the refusal of a form at once, but ends it only when the client has stopped sending.

    uvicorn closes a proxy's connection after the answer. With unread bytes, that resets it, and
    nginx then shows a 502 in place of our reason.
    """

    async def reading_app(scope: Scope, receive: Receive, send: Send) -> None:
        has_more = scope["method"] == "POST"

        async def read() -> Message:
            nonlocal has_more
            message = await receive()
            has_more = message.get("more_body", False)
            return message

        async def send_and_read(message: Message) -> None:
            if (
                has_more
                and message["type"] == "http.response.body"
                and not message.get("more_body")
            ):
                await send({**message, "more_body": True})
                while has_more:
                    await read()
                message = {"type": "http.response.body"}
            await send(message)

        await (app(scope, read, send_and_read) if has_more else app(scope, receive, send))

    return reading_app


def _with_deadlines(app: ASGIApp) -> ASGIApp:
    """Tells each connection when the server is waiting for its client, as only that is timed."""

    async def timed_app(scope: Scope, receive: Receive, send: Send) -> None:
        connection: ClientConnection = scope["state"]["connection"]

        async def wait_for_client(step: Callable[[], Awaitable[T]]) -> T:
            connection.requests -= 1
            try:
                return await step()
            finally:
                connection.requests += 1

        async def send_in_time(message: Message) -> None:
            # While newcomers are queueing, no connection is kept alive.
            if message["type"] == "http.response.start" and connection.limiter.has_queue:
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            connection.renew(WAIT_SECONDS + len(message.get("body", b"")) / BYTES_A_SECOND)
            await wait_for_client(lambda: send(message))

        connection.renew()
        # Only the server's stop cancels a request, and uvicorn would log that as a bug.
        with connection.working(), suppress(asyncio.CancelledError):
            await app(scope, lambda: wait_for_client(receive), send_in_time)

    return timed_app
