"""Passes connections on to a gRPC server on loopback, because gRPC cannot be handed a socket.

The bytes pass unread, so gRPC still does the TLS. It answers only the calls that came through the
relay, so no client can get round the caps and deadlines.
"""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack

from durak_ladder.connections import ClientConnection

HOST = "127.0.0.1"
FILES_EACH = 3
QUIET_SECONDS = 75
"""A connection may be silent for this long, which is more than gRPC allows any call or channel."""
_READ = 1 << 20


class Channel:
    def __init__(self, connection: ClientConnection) -> None:
        self.connection = connection
        self.listeners: set[Callable[[int], None]] = set()
        """Each listener is told the size of every piece that the client sends."""

    def heard(self, size: int) -> None:
        for listener in self.listeners:
            listener(size)


class Relay:
    def __init__(self) -> None:
        self.port = 0
        self._channels: dict[int, Channel] = {}

    def channel_of(self, peer: str) -> Channel | None:
        """Finds a call's channel. `peer` is the relay's own end, as gRPC never sees the client."""
        return self._channels.get(int(peer.rpartition(":")[2] or 0))

    async def serve(self, connection: ClientConnection) -> None:
        with ExitStack() as stack:
            from_client, to_client = await asyncio.open_connection(sock=connection.socket)
            stack.callback(to_client.transport.abort)
            if not (greeting := await from_client.read(_READ)):
                return
            connection.renew(QUIET_SECONDS)
            from_server, to_server = await asyncio.open_connection(HOST, self.port)
            stack.callback(to_server.transport.abort)
            own_port = to_server.get_extra_info("sockname")[1]
            channel = self._channels[own_port] = Channel(connection)
            stack.callback(self._channels.pop, own_port, None)
            to_server.write(greeting)
            ways = [
                asyncio.create_task(_copy(from_client, to_server, channel.heard)),
                asyncio.create_task(_copy(from_server, to_client, lambda size: None)),
            ]
            for way in ways:
                stack.callback(way.cancel)
            await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)


async def _copy(
    source: asyncio.StreamReader, sink: asyncio.StreamWriter, heard: Callable[[int], None]
) -> None:
    sink.transport.set_write_buffer_limits(0)  # so that nothing is unsent when the source ends
    try:
        while data := await source.read(_READ):
            heard(len(data))
            sink.write(data)
            await sink.drain()
    except OSError:
        return
