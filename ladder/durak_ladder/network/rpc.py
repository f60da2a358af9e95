"""The gRPC port: a door, a relay, and the server behind them."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from durak_ladder.addresses import join_address
from durak_ladder.network.calls import MOST_CALLS, Calls
from durak_ladder.network.door import BACKLOG, STOP_SECONDS, WAIT_SECONDS, Door, places
from durak_ladder.network.relay import FILES_EACH, HOST, Relay
from durak_protocol.v1 import ladder_pb2, ladder_pb2_grpc
from durak_referee.errors import ArenaError

IDLE_CHANNEL_SECONDS = 30
_SERVICE = ladder_pb2.DESCRIPTOR.services_by_name["LadderService"].full_name
_OPTIONS = [
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", 2 << 20),
    ("grpc.server_handshake_timeout_ms", 1000 * WAIT_SECONDS),
    ("grpc.max_connection_idle_ms", 1000 * IDLE_CHANNEL_SECONDS),
    # Above the cap on calls, so that a client's idle streams give way to its own new ones.
    ("grpc.max_concurrent_streams", 2 * MOST_CALLS),
]


@contextmanager
def listen(host: str, port: int) -> Iterator[list[socket.socket]]:
    """As gRPC would: a wildcard means both IPv4 and IPv6, and a name all of its addresses."""
    host = host.strip("[]")
    both = host in ("0.0.0.0", "::") and socket.has_dualstack_ipv6()
    try:
        found = socket.getaddrinfo("::" if both else host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        found = []
    with ExitStack() as stack:
        listeners = []
        for family, _, _, _, (address, _, *scope) in found:
            try:
                listener = socket.create_server(
                    (address, port, *scope), family=family, backlog=BACKLOG, dualstack_ipv6=both
                )
            except OSError:
                continue
            listeners.append(stack.enter_context(listener))
            port = listener.getsockname()[1]
        if not listeners:
            raise ArenaError(
                f"cannot listen on {join_address(host, port)}: is it in use? "
                "Choose another --port or --host"
            )
        yield listeners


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
    async with Door("The gRPC port", places(FILES_EACH, jobs), relay.serve).open(listeners):
        yield
        stopped = asyncio.create_task(server.stop(STOP_SECONDS))  # tells clients to call no more
    await stopped


def _is_news(record: logging.LogRecord) -> bool:
    """gRPC logs a traceback if a client hangs up just as its status is sent."""
    return not (record.exc_info and isinstance(record.exc_info[1], grpc.aio.InternalError))
