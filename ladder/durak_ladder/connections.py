"""Accepts a port's connections up to a cap, and drops those that keep the server waiting.

At the cap, a newcomer takes over from the idlest connection. If none is idle, newcomers queue. This
does not stop a flood that keeps reconnecting: with a limit of 1,024 open files, a full port takes
in 500 to 750 connections a second, and beyond that rate honest clients wait or time out.
"""

import asyncio
import logging
import resource
import socket
import struct
import sys
from collections import Counter, deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import datetime, timedelta
from time import monotonic

import anyio

from durak_ladder.store.db.schema import now

WAIT_SECONDS = 10
STOP_SECONDS = 2
BACKLOG = 2048
MOST_CONNECTIONS = 1024
KEPT_FILES = 256
"""This many open files are kept for the database, for unpacking and for the process itself."""

# Idleness is counted in ticks of the event loop, which slow down when it does. So a client never
# looks idle just because the server has not got round to reading it.
TICK_SECONDS = 0.05
IDLE_TICKS = 20
IDLE_TICKS_IN_A_FLOOD = 5

_LAST_DATA_RECV = struct.Struct("52xI")
"""The field of Linux's `tcp_info` that holds the milliseconds since data last came."""

log = logging.getLogger("ladder.visitors")


def connection_cap(files_each: int, jobs: int) -> int:
    """Returns how many connections fit in a port's half of the files that the ladder can spare."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if limit == resource.RLIM_INFINITY:
        return MOST_CONNECTIONS
    spare = max(limit - KEPT_FILES - 2 * jobs, limit // 4)
    return min(spare // 2 // files_each, MOST_CONNECTIONS)


class ClientConnection:
    """One client's connection. The code that serves it reports when the client makes progress."""

    def __init__(self, limiter: "ConnectionLimiter", accepted: socket.socket, host: str) -> None:
        self.limiter, self.socket, self.host = limiter, accepted, host
        self.requests = self.uploads = 0
        """How many requests the server is working on, and how many uploads are arriving."""
        self.tick, self.due = limiter.tick, monotonic() + WAIT_SECONDS

    def renew(self, seconds: float = WAIT_SECONDS) -> None:
        """Notes that the client has made progress, and gives it at least `seconds` more."""
        self.tick, self.due = self.limiter.tick, max(self.due, monotonic() + seconds)

    def last_heard(self) -> datetime:
        """Returns when the client's latest byte reached this machine, however late it is read."""
        milliseconds = 0
        if sys.platform == "linux":
            with suppress(OSError):  # the connection is closed
                info = self.socket.getsockopt(socket.SOL_TCP, socket.TCP_INFO, _LAST_DATA_RECV.size)
                [milliseconds] = _LAST_DATA_RECV.unpack(info)
        return now() - timedelta(milliseconds=milliseconds)

    @contextmanager
    def working(self) -> Iterator[None]:
        """Marks a time in which the client waits for the server, and so is not idle."""
        self.requests += 1
        try:
            yield
        finally:
            self.requests -= 1
            self.renew()

    @contextmanager
    def uploading(self) -> Iterator[None]:
        """Marks an upload, which has deadlines of its own and is the last to be dropped."""
        self.uploads += 1
        try:
            yield
        finally:
            self.uploads -= 1
            self.renew()

    def drop(self) -> None:
        with suppress(OSError):
            # Without lingering, the kernel forgets what the client has not read.
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.socket.shutdown(socket.SHUT_RDWR)
        if task := self.limiter.connections.pop(self, None):
            task.cancel()


class ConnectionLimiter:
    """Accepts connections itself, as asyncio and gRPC either take all or refuse the newcomers."""

    def __init__(
        self, name: str, cap: int, serve: Callable[[ClientConnection], Awaitable[None]]
    ) -> None:
        self._name, self._cap, self._serve = name, cap, serve
        self.connections: dict[ClientConnection, asyncio.Task[None]] = {}
        self.tick = 0
        self.has_queue = False
        """This is True while a newcomer waits because no open connection is idle."""
        self._dropped: deque[float] = deque(maxlen=cap // 2)

    @asynccontextmanager
    async def open(self, listeners: Sequence[socket.socket]) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(job) for job in [self._watch(), *map(self._accept, listeners)]]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await self._empty()

    async def _accept(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        while True:
            try:
                accepted, address = listener.accept()
            except BlockingIOError:
                await anyio.wait_readable(listener)
            except OSError as error:
                log.warning("%s cannot take a connection: %s", self._name, error.strerror)
                await asyncio.sleep(TICK_SECONDS)
            else:
                await self._make_room()
                connection = ClientConnection(self, accepted, address[0])
                self.connections[connection] = asyncio.create_task(self._attend(connection))

    async def _attend(self, connection: ClientConnection) -> None:
        try:
            with suppress(OSError):  # the client has gone, or does not speak TLS
                connection.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                await self._serve(connection)
        finally:
            self.connections.pop(connection, None)

    async def _make_room(self) -> None:
        while len(self.connections) >= self._cap:
            idlest = self._idlest()
            if idlest and self.tick - idlest.tick >= self._idle_ticks():
                log.warning(
                    "%s is full with %d connections, and dropped an idle one from %s",
                    *(self._name, self._cap, idlest.host),
                )
                idlest.drop()
                self._dropped.append(monotonic())
                await asyncio.sleep(0)  # lets its files close
            else:
                self.has_queue = True
                await asyncio.sleep(TICK_SECONDS)
        self.has_queue = False

    def _idle_ticks(self) -> int:
        """Returns when a connection counts as idle: later in an honest crowd, sooner in a flood."""
        drops = self._dropped
        flooded = len(drops) == drops.maxlen and monotonic() - drops[0] < WAIT_SECONDS
        return IDLE_TICKS_IN_A_FLOOD if flooded else IDLE_TICKS

    def _idlest(self) -> ClientConnection | None:
        """Returns the connection to drop for a newcomer.

        An address that holds most of the connections loses its own first. Uploads are spared as
        long as they hold at most half of them.
        """
        waiting = [connection for connection in self.connections if connection.requests <= 0]
        if sum(connection.uploads > 0 for connection in waiting) <= self._cap // 2:
            waiting = [connection for connection in waiting if not connection.uploads]
        held = Counter(connection.host for connection in waiting)
        greedy = [connection for connection in waiting if held[connection.host] > self._cap // 2]
        return min(greedy or waiting, key=lambda connection: connection.tick, default=None)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            self.tick += 1
            time = monotonic()
            for connection in [
                connection for connection in self.connections if connection.due < time
            ]:
                if connection.requests <= 0 and not connection.uploads:
                    connection.drop()

    async def _empty(self) -> None:
        """Closes all connections, once the work in hand is done. It waits for no client."""
        end = monotonic() + STOP_SECONDS
        while monotonic() < end and any(connection.requests > 0 for connection in self.connections):
            await asyncio.sleep(TICK_SECONDS)
        await asyncio.sleep(TICK_SECONDS)  # lets the last answers leave
        for connection in list(self.connections):
            connection.drop()
