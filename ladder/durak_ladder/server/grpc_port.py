"""Serves the gRPC port: connections pass the limiter, and the relay takes them to gRPC."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from durak_ladder.connections import STOP_SECONDS, WAIT_SECONDS, ConnectionLimiter, connection_cap
from durak_ladder.server.grpc_calls import MOST_CALLS, Calls
from durak_ladder.server.grpc_relay import FILES_EACH, HOST, Relay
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
    credentials: grpc.ServerCredentials | None,
    jobs: int,
) -> AsyncIterator[None]:
    logging.getLogger("grpc._cython.cygrpc").addFilter(_is_news)
    relay = Relay()
    server = grpc.aio.server(interceptors=[Calls(relay)], options=_OPTIONS)
    ladder_pb2_grpc.add_LadderServiceServicer_to_server(service, server)
    checks = health.aio.HealthServicer()
    await checks.set(_SERVICE, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    names = [_SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server)
    if credentials:
        relay.port = server.add_secure_port(f"{HOST}:0", credentials)
    else:
        relay.port = server.add_insecure_port(f"{HOST}:0")
    await server.start()
    limiter = ConnectionLimiter("The gRPC port", connection_cap(FILES_EACH, jobs), relay.serve)
    async with limiter.open(listeners):
        yield
        stopped = asyncio.create_task(server.stop(STOP_SECONDS))  # tells clients to call no more
    await stopped


def _is_news(record: logging.LogRecord) -> bool:
    """Filters out the traceback that gRPC logs if a client hangs up just as its status is sent."""
    return not (record.exc_info and isinstance(record.exc_info[1], grpc.aio.InternalError))
