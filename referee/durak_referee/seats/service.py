"""The gRPC service: checks seat tokens, and carries messages between bots and the dealer."""

import asyncio
import secrets
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from durak_protocol.v1 import referee_pb2 as pb
from durak_referee.dealer import Dealer
from durak_referee.errors import HostError
from durak_referee.player import Player
from durak_referee.result import Cause, Fault
from durak_referee.waiting import first_of
from durak_rules.position import RULES

REVISION = 1
MAX_MESSAGE = 2 << 20
# A dying bot's stream closes a moment before its exit status, the better cause, is known.
DYING_SECONDS = 0.5
SERVICE = pb.DESCRIPTOR.services_by_name["RefereeService"].full_name

_OPTIONS = [
    ("grpc.so_reuseport", 0),
    # One bot must not be able to use up the referee's memory or file descriptors.
    ("grpc.max_concurrent_streams", 2),
    ("grpc.max_allowed_incoming_connections", 8),
]
_CLOSED = Fault(Cause.CLOSED, "the stream ended early, or a message was too large (over 2 MiB)")

Context = grpc.aio.ServicerContext[bytes, bytes]


class Service:
    """One listening server, for the seats that it has issued tokens for."""

    def __init__(self, dealer: Dealer) -> None:
        self._dealer = dealer
        self._tokens: dict[str, Player] = {}
        self._spent: set[str] = set()
        # Messages stay bytes: `wire` writes them, and a bad one must be told from a closed stream.
        play: Any = grpc.stream_stream_rpc_method_handler(self._play)
        handler = grpc.method_handlers_generic_handler(SERVICE, {"Play": play})
        # gRPC drops a message over its own limit without telling us why, so ours is the lower
        # one. A stranger's bot gets less room to fill.
        room = (
            "grpc.max_receive_message_length",
            (8 if dealer.spec.sandbox else 32) * MAX_MESSAGE,
        )
        self._server = grpc.aio.server(handlers=[handler], options=[*_OPTIONS, room])

    async def listen(self, address: str) -> str:
        """Serves at `unix://PATH` or `HOST:PORT`, and returns the target for bots."""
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
        return address if address.startswith("unix:") else f"{address.rpartition(':')[0]}:{port}"

    async def close(self, grace: float | None = None) -> None:
        await self._server.stop(grace)

    def issue_token(self, player: Player, token: str | None = None) -> str:
        """A token for the player's next stream. Its earlier ones are spent."""
        self._spent |= {old for old, holder in self._tokens.items() if holder is player}
        token = token or secrets.token_hex(16)
        self._tokens[token] = player
        self._spent.discard(token)
        return token

    async def _play(self, _: object, context: Context) -> None:
        player = await self._admit(context)
        ended = player.ended
        tasks = [
            asyncio.create_task(self._read(player, context)),
            asyncio.create_task(self._write(player, context)),
        ]
        try:
            await first_of([ended, *tasks])
        finally:
            for task in tasks:
                if task.done() and (bug := task.exception()) and not self._dealer.done.done():
                    self._dealer.done.set_exception(bug)
                task.cancel()
            if not ended.done():
                ended.set_result(_CLOSED)
        if fault := ended.result():
            if fault is _CLOSED:
                # An error now might make the bot exit, and pass for the cause.
                await asyncio.sleep(2 * DYING_SECONDS)
            await context.abort(grpc.StatusCode.ABORTED, str(fault))

    async def _admit(self, context: Context) -> Player:
        request = _parse(await context.read())
        if isinstance(request, Fault) or not request.HasField("hello"):
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, "send a Hello first")
        hello = request.hello
        player = self._tokens.get(hello.seat_token)
        if player is None:
            await context.abort(
                grpc.StatusCode.UNAUTHENTICATED,
                "wrong seat token: send the value of DURAK_SEAT_TOKEN",
            )
        if hello.seat_token in self._spent or player.ended.done():
            await context.abort(grpc.StatusCode.PERMISSION_DENIED, "this seat token is spent")
        if player.connected.done():
            await context.abort(
                grpc.StatusCode.ALREADY_EXISTS, "this seat token is in use by another stream"
            )
        if hello.revision > REVISION:
            await context.abort(
                grpc.StatusCode.FAILED_PRECONDITION,
                f"this referee speaks revision {REVISION}, not {hello.revision}: upgrade it",
            )
        player.tables = player.report.tables = hello.tables or 1
        player.connected.set_result(None)
        return player

    async def _read(self, player: Player, context: Context) -> None:
        ended = player.ended
        while not ended.done():
            request = _parse(await context.read())
            if ended.done() or player.leaving:
                # The writer ends the stream, after the last news.
                await asyncio.shield(ended)
            elif isinstance(request, Fault):
                player.end_stream(request)
            elif request.HasField("hello"):
                player.end_stream(Fault(Cause.PROTOCOL, "it sent a second Hello"))
            else:
                self._dealer.on_reply(player, request.reply)

    async def _write(self, player: Player, context: Context) -> None:
        spec, ended, has_news = self._dealer.spec, player.ended, player.has_news
        welcome = pb.Welcome(revision=REVISION, rules=RULES, seats=len(self._dealer.players))
        if spec.time_control:
            welcome.time_control.bank_ms = spec.time_control.bank_ms
            welcome.time_control.move_ms = spec.time_control.move_ms
        data: bytes | None = pb.PlayResponse(welcome=welcome).SerializeToString()
        self._dealer.on_hello(player)
        while not ended.done():
            if data:
                try:
                    await context.write(data)
                except Exception:  # gRPC has no one type for a peer that has gone
                    return
            elif player.leaving:
                player.end_stream(None)
            if not (player.leaving or (data and (player.waiting or player.games_over))):
                has_news.clear()
                await has_news.wait()
            data = None if ended.done() else self._dealer.batch_for(player)


def _parse(data: object) -> pb.PlayRequest | Fault:
    if not isinstance(data, bytes):
        return _CLOSED
    if len(data) > MAX_MESSAGE:
        return Fault(Cause.PROTOCOL, f"its message of {len(data):,} bytes was too large (2 MiB)")
    try:
        return pb.PlayRequest.FromString(data)
    except DecodeError:
        return Fault(Cause.PROTOCOL, "it sent bytes that are not a PlayRequest")
