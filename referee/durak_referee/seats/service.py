"""The gRPC service: checks seat tokens, and carries messages between bots and the dealer."""

import asyncio
import re
import secrets
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Self

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from durak_protocol.v1 import referee_pb2 as pb
from durak_referee.errors import HostError
from durak_referee.result import Cause, Fault
from durak_referee.running.process import Address, BotProcess
from durak_referee.seats.base import first_of
from durak_referee.seats.timing import SeatState, TimedDealer
from durak_referee.spec import PlaySettings
from durak_referee.wire.batches import BatchWriter
from durak_referee.wire.replies import MAX_MESSAGE, read_answers, read_request
from durak_rules.position import RULES

REVISION = 1
SERVICE = pb.DESCRIPTOR.services_by_name["RefereeService"].full_name

_OPTIONS = [
    ("grpc.so_reuseport", 0),
    # A bot that thinks, or stands in a debugger, may answer no ping, and gRPC would then hang up.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.keepalive_time_ms", 2**31 - 1),
    # One bot must not be able to use up the referee's memory or file descriptors.
    ("grpc.max_concurrent_streams", 2),
    ("grpc.max_allowed_incoming_connections", 8),
]
_CLOSED = Fault(Cause.CLOSED, "the stream ended early, or a message was too large (over 2 MiB)")

Context = grpc.aio.ServicerContext[bytes, bytes]


class Service:
    """One listening server, for the seats that it has issued tokens for."""

    def __init__(self, for_strangers: bool = False, hold_seconds: float = 0) -> None:
        """A stream that its bot has closed gets its error only after `hold_seconds`."""
        self._hold_seconds = hold_seconds
        self.target = ""
        """The address at which bots find the service, once it listens."""
        self._tokens: dict[str, tuple[SeatState, TimedDealer]] = {}
        self._spent: set[str] = set()
        # Messages stay bytes, because `wire` reads and writes them itself.
        play: Any = grpc.stream_stream_rpc_method_handler(self._play)
        handler = grpc.method_handlers_generic_handler(SERVICE, {"Play": play})
        # gRPC drops a message over its own limit without telling us why, so ours is the lower
        # one. A stranger's bot gets less room to fill.
        room = ("grpc.max_receive_message_length", (8 if for_strangers else 32) * MAX_MESSAGE)
        self._server = grpc.aio.server(handlers=[handler], options=[*_OPTIONS, room])

    async def listen(self, address: str) -> Self:
        """Serves at `unix://PATH` or `HOST:PORT`."""
        checks = health.aio.HealthServicer()
        await checks.set(SERVICE, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(checks, self._server)
        reflection.enable_server_reflection(
            [SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )
        try:
            port = self._server.add_insecure_port(address)
        except RuntimeError:
            raise HostError(f"cannot listen on {address}: is it in use already?") from None
        await self._server.start()
        is_unix = address.startswith("unix:")
        self.target = address if is_unix else f"{address.rpartition(':')[0]}:{port}"
        return self

    async def close(self, grace: float | None = None) -> None:
        await self._server.stop(grace)

    def issue_token(self, state: SeatState, dealer: TimedDealer, token: str | None = None) -> str:
        """Returns a token for the player's next stream, and revokes its earlier ones."""
        self._spent |= {old for old, (holder, _) in self._tokens.items() if holder is state}
        token = token or secrets.token_hex(16)
        self._tokens[token] = state, dealer
        self._spent.discard(token)
        return token

    @asynccontextmanager
    async def admit(
        self, _: BotProcess, state: SeatState, dealer: TimedDealer
    ) -> AsyncIterator[Address]:
        yield Address(self.target, self.issue_token(state, dealer))

    async def _play(self, _: object, context: Context) -> None:
        state, dealer = await self._greet(context)
        ended = state.ended
        tasks = [
            asyncio.create_task(_read(state, dealer, context)),
            asyncio.create_task(_write(state, dealer, context)),
        ]
        try:
            await first_of([ended, *tasks])
        finally:
            for task in tasks:
                dealer.pass_on_bug(task)
                task.cancel()
            if not ended.done():
                ended.set_result(_CLOSED)
        if fault := ended.result():
            if fault is _CLOSED:
                await asyncio.sleep(self._hold_seconds)
            await context.abort(grpc.StatusCode.ABORTED, str(fault))

    async def _greet(self, context: Context) -> tuple[SeatState, TimedDealer]:
        data = await context.read()
        request = read_request(data) if isinstance(data, bytes) else _CLOSED
        if isinstance(request, Fault) or not request.HasField("hello"):
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, "send a Hello first")
        hello = request.hello
        if hello.seat_token not in self._tokens:
            await context.abort(
                grpc.StatusCode.UNAUTHENTICATED,
                "wrong seat token: send the one that the referee gave out, as DURAK_SEAT_TOKEN",
            )
        state, dealer = self._tokens[hello.seat_token]
        if hello.seat_token in self._spent or state.ended.done():
            await context.abort(grpc.StatusCode.PERMISSION_DENIED, "this seat token is spent")
        if state.connected.done():
            await context.abort(
                grpc.StatusCode.ALREADY_EXISTS, "this seat token is in use by another stream"
            )
        if hello.revision > REVISION:
            await context.abort(
                grpc.StatusCode.FAILED_PRECONDITION,
                f"this referee speaks revision {REVISION}, not {hello.revision}: upgrade it",
            )
        state.player.tables = state.report.tables = hello.tables or 1
        state.connected.set_result(None)
        return state, dealer


@asynccontextmanager
async def own_service(settings: PlaySettings, hold_seconds: float) -> AsyncIterator[Service]:
    """Each bot has a server to itself, so that it cannot get in a rival's way."""
    service = Service(bool(settings.sandbox), hold_seconds)
    with tempfile.TemporaryDirectory(prefix="durak-", dir=_socket_folder()) as folder:
        await service.listen("127.0.0.1:0" if settings.tcp else f"unix://{folder}/referee")
        try:
            yield service
        finally:
            await service.close()


def _socket_folder() -> str:
    """A socket's path must be short, and read the same as a URI in every language."""
    folder = tempfile.gettempdir()
    return folder if re.fullmatch(r"[\w/.-]{1,70}", folder, re.ASCII) else "/tmp"


async def _read(state: SeatState, dealer: TimedDealer, context: Context) -> None:
    ended = state.ended
    while not ended.done():
        data = await context.read()
        if ended.done() or state.leaving:
            # The writer ends the stream, after the last news.
            await asyncio.shield(ended)
        elif not isinstance(data, bytes):
            state.end_stream(_CLOSED)
        elif isinstance(answers := read_answers(data, state.explain), Fault):
            state.end_stream(answers)
        else:
            dealer.on_reply(state, answers)


async def _write(state: SeatState, dealer: TimedDealer, context: Context) -> None:
    writer = BatchWriter()
    control, ended, wake_up = dealer.settings.time_control, state.ended, state.wake_up
    welcome = pb.Welcome(revision=REVISION, rules=RULES, seats=len(dealer.states))
    if control:
        welcome.time_control.bank_ms = control.bank_ms
        welcome.time_control.move_ms = control.move_ms
    data: bytes | None = pb.PlayResponse(welcome=welcome).SerializeToString()
    dealer.on_hello(state)
    while not ended.done():
        if data:
            try:
                await context.write(data)
            except Exception:  # gRPC has no single exception for a peer that has gone.
                return
        elif state.leaving:
            state.end_stream(None)
        if not (state.leaving or (data and state.player.has_news())):
            wake_up.clear()
            await wake_up.wait()
        data = None if ended.done() else dealer.news_for(state, writer.write)
