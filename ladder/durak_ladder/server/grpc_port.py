"""Serves the gRPC port: connections pass the limiter, and the relay takes them to gRPC."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from durak_ladder.arena.uploads.arrival import LONGEST_SECONDS
from durak_ladder.connections import (
    STOP_SECONDS,
    WAIT_SECONDS,
    ClientConnection,
    ConnectionLimiter,
    connection_cap,
)
from durak_ladder.server.grpc_calls import MOST_CALLS, Calls
from durak_ladder.server.grpc_relay import FILES_EACH, HOST, Relay
from durak_ladder.server.tls import Tls
from durak_protocol.v1 import ladder_pb2, ladder_pb2_grpc

IDLE_CHANNEL_SECONDS = 30
_SERVICE = ladder_pb2.DESCRIPTOR.services_by_name["LadderService"].full_name
_OPTIONS = [
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", 2 << 20),
    ("grpc.server_handshake_timeout_ms", 1000 * WAIT_SECONDS),
    ("grpc.max_connection_idle_ms", 1000 * IDLE_CHANNEL_SECONDS),
    # This is above our cap on calls, so that a client's idle streams give way to its new ones.
    ("grpc.max_concurrent_streams", 2 * MOST_CALLS),
]


@asynccontextmanager
async def serving(
    service: ladder_pb2_grpc.LadderServiceServicer,
    listeners: Sequence[socket.socket],
    tls: Tls | None,
    jobs: int,
) -> AsyncIterator[None]:
    logging.getLogger("grpc._cython.cygrpc").addFilter(_is_news)
    servers = _Servers(service, tls)
    await servers.renew()
    limiter = ConnectionLimiter("The gRPC port", connection_cap(FILES_EACH, jobs), servers.serve)
    async with limiter.open(listeners):
        yield
        stopped = asyncio.create_task(servers.stop())  # tells clients to call no more
    await stopped


class _Servers:
    """Starts a gRPC server for each new certificate, and lets the one before finish its calls.

    gRPC can swap a running server's certificate, but that aborts the process under load.
    """

    def __init__(self, service: ladder_pb2_grpc.LadderServiceServicer, tls: Tls | None) -> None:
        self._service, self._tls, self._relay = service, tls, Relay()
        self._calls, self._starting = Calls(self._relay), asyncio.Lock()
        self._started: list[grpc.aio.Server] = []
        self._retiring: list[asyncio.Task[None]] = []
        self._credentials: grpc.ServerCredentials | None = None

    async def serve(self, connection: ClientConnection) -> None:
        if self._tls and self._tls.certificate.for_grpc is not self._credentials:
            await asyncio.shield(self.renew())  # Dropping this client must not cancel the start.
        await self._relay.serve(connection)

    async def renew(self) -> None:
        async with self._starting:
            credentials = self._tls.certificate.for_grpc if self._tls else None
            if self._started and credentials is self._credentials:
                return
            server = await self._new_server()
            if credentials:
                port = server.add_secure_port(f"{HOST}:0", credentials)
            else:
                port = server.add_insecure_port(f"{HOST}:0")
            await server.start()
            self._relay.port, self._credentials = port, credentials
            if self._started:
                self._retiring.append(asyncio.create_task(self._started[-1].stop(LONGEST_SECONDS)))
            self._started.append(server)

    async def stop(self) -> None:
        await asyncio.gather(*(server.stop(STOP_SECONDS) for server in self._started))
        await asyncio.gather(*self._retiring)

    async def _new_server(self) -> grpc.aio.Server:
        server = grpc.aio.server(interceptors=[self._calls], options=_OPTIONS)
        ladder_pb2_grpc.add_LadderServiceServicer_to_server(self._service, server)
        checks = health.aio.HealthServicer()
        await checks.set(_SERVICE, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(checks, server)
        names = [_SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, server)
        return server


def _is_news(record: logging.LogRecord) -> bool:
    """Filters out the traceback that gRPC logs if a client hangs up just as its status is sent."""
    return not (record.exc_info and isinstance(record.exc_info[1], grpc.aio.InternalError))
