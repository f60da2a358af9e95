"""Puts a whole arena together."""

import ssl
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from durak_ladder.addresses import is_loopback, join_address
from durak_ladder.arena.intake import Intake
from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.runner import Runner
from durak_ladder.arena.service import LadderService
from durak_ladder.arena.settings import Settings
from durak_ladder.executor import open_executor
from durak_ladder.store.database import Store
from durak_ladder.web import app
from durak_ladder.web.site import Site
from durak_protocol.v1 import ladder_pb2, ladder_pb2_grpc
from durak_referee.errors import ArenaError

THREADS = 64
_SERVICE = ladder_pb2.DESCRIPTOR.services_by_name["LadderService"].full_name


class Arena(NamedTuple):
    runner: Runner
    port: int
    web_port: int


@contextmanager
def open_arena(data: Path, settings: Settings) -> Iterator[Arena]:
    """Answers requests while open. Matches are played once `runner.run` is called."""
    credentials = _credentials(settings)
    with ExitStack() as stack:
        store = stack.enter_context(closing(Store(data, create=True, url=settings.db)))
        stack.enter_context(store.serving())
        ladder = Ladder(store)
        intake = Intake(ladder, settings)
        server, port = _bind(LadderService(ladder, settings, intake), settings, credentials)
        listener = stack.enter_context(app.listen(settings))
        ladder.files.clear_incoming()
        ladder.open_boards(settings.provisional_games, settings.seats)
        limits = settings.limits if settings.sandbox else None
        executor = open_executor(settings.jobs, settings.cluster, limits, for_ever=True)
        stack.enter_context(closing(executor))
        runner = Runner(ladder, settings, executor, intake)
        runner.check_sandbox()
        server.start()
        stack.callback(lambda: server.stop(grace=2).wait())
        stack.enter_context(app.serving(Site(ladder, settings, intake, port), listener))
        yield Arena(runner, port, listener.getsockname()[1])


def _credentials(settings: Settings) -> grpc.ServerCredentials | None:
    if not settings.tls_cert and not settings.tls_key:
        if is_loopback(settings.host) or settings.insecure:
            return None
        raise ArenaError(
            f"on {settings.host}, tokens would cross the network in the clear: give --tls-cert "
            "and --tls-key, or --insecure if a proxy or a private network protects them"
        )
    if not settings.tls_cert or not settings.tls_key:
        raise ArenaError("TLS needs both --tls-cert and --tls-key")
    try:
        # gRPC would report a wrong pair only as a port that it cannot bind.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
        pair = Path(settings.tls_key).read_bytes(), Path(settings.tls_cert).read_bytes()
    except OSError as error:
        raise ArenaError(
            f"{settings.tls_cert} and {settings.tls_key} must be a certificate and its key, "
            f"in PEM and without a password: {error}"
        ) from None
    return grpc.ssl_server_credentials([pair])


def _bind(
    service: LadderService, settings: Settings, credentials: grpc.ServerCredentials | None
) -> tuple[grpc.Server, int]:
    server = grpc.server(
        ThreadPoolExecutor(THREADS, "rpc"),
        options=[("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", 2 << 20)],
        maximum_concurrent_rpcs=4 * THREADS,
    )
    ladder_pb2_grpc.add_LadderServiceServicer_to_server(service, server)
    checks = health.HealthServicer()
    checks.set(_SERVICE, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection(
        [_SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    address = join_address(settings.host, settings.port)
    try:
        if credentials:
            return server, server.add_secure_port(address, credentials)
        return server, server.add_insecure_port(address)
    except RuntimeError:
        raise ArenaError(
            f"cannot listen on {address}: is it in use? Choose another --port or --host"
        ) from None
