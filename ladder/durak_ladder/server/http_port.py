"""The website's port: uvicorn, behind a door."""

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
from durak_ladder.connections import WAIT_SECONDS, ClientConnection, ConnectionLimiter, places
from durak_ladder.settings import Settings

FILES_EACH = 2
"""The socket, and a static file or an upload."""
BYTES_A_SECOND = 10_000
"""A client gets a second more for sending or reading this much."""
OBJECTS_A_COLLECTION = 10_000
"""At Python's 700, the collector walks each page's objects just before they go of themselves."""

T = TypeVar("T")


@asynccontextmanager
async def serving(
    app: ASGIApp, settings: Settings, listeners: Sequence[socket.socket], jobs: int
) -> AsyncIterator[None]:
    gc.set_threshold(OBJECTS_A_COLLECTION)
    cap, proxies = places(FILES_EACH, jobs), settings.trusted_proxies
    config = uvicorn.Config(
        _timed(app),
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        limit_concurrency=4 * cap,  # requests outlive the clients that hang up on them
        forwarded_allow_ips=None if proxies is None else list(proxies),
        ssl_certfile=settings.tls_cert or None,
        ssl_keyfile=settings.tls_key or None,
    )
    config.load()
    server, loop = uvicorn.Server(config), asyncio.get_running_loop()

    async def serve(link: ClientConnection) -> None:
        protocol = _Http(server, link)
        await loop.connect_accepted_socket(lambda: protocol, link.socket, ssl=config.ssl)
        await protocol.lost.wait()

    running = asyncio.create_task(server.serve(sockets=[]))
    async with ConnectionLimiter("The website", cap, serve).open(listeners):
        yield
    server.should_exit = server.force_exit = True
    await running


class _Http(H11Protocol):
    def __init__(self, server: uvicorn.Server, link: ClientConnection) -> None:
        super().__init__(server.config, server.server_state, {"link": link})
        self._link, self._opened = link, monotonic()
        self.lost = asyncio.Event()

    def data_received(self, data: bytes) -> None:
        # A browser shows why its upload was refused only once it has sent all of it.
        link = self._link
        latest = min(monotonic() + WAIT_SECONDS, self._opened + LONGEST_SECONDS)
        link.due = max(link.due, min(link.due + len(data) / BYTES_A_SECOND, latest))
        super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self.lost.set()
        super().connection_lost(exc)


def _timed(app: ASGIApp) -> ASGIApp:
    """Tells a request's link whether the server or the client keeps the other waiting."""

    async def timed(scope: Scope, receive: Receive, send: Send) -> None:
        link: ClientConnection = scope["state"]["link"]

        async def from_client(step: Callable[[], Awaitable[T]]) -> T:
            link.jobs -= 1
            try:
                return await step()
            finally:
                link.jobs += 1

        async def send_in_time(message: Message) -> None:
            if message["type"] == "http.response.start" and link.door.has_queue:
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            link.renew(WAIT_SECONDS + len(message.get("body", b"")) / BYTES_A_SECOND)
            await from_client(lambda: send(message))

        link.renew()
        # Only the server's stop cancels a request, and uvicorn would log that as a bug.
        with link.working(), suppress(asyncio.CancelledError):
            await app(scope, lambda: from_client(receive), send_in_time)

    return timed
