"""Runs gRPC calls so that a call that waits for its client has a deadline, and holds no thread."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import partial
from time import monotonic
from typing import Any, NoReturn, TypeVar

import grpc
from google.protobuf.message import DecodeError

from durak_ladder.connections import WAIT_SECONDS
from durak_ladder.errors import DeniedError, LimitError, NotFoundError, StalledError, TokenError
from durak_ladder.server.grpc_relay import QUIET_SECONDS, Channel, Relay
from durak_protocol.metadata import OWN_ERROR
from durak_referee.errors import ArenaError, HostError

MOST_CALLS = 512
THREADS = 8
READ_SECONDS = 30
"""A client has this long to read a message. `WAIT_SECONDS` later, its connection is dropped."""
WATCH_SECONDS = 60
"""A stream on which neither side says anything ends after this long."""

_CODES = (
    (TokenError, grpc.StatusCode.UNAUTHENTICATED),
    (DeniedError, grpc.StatusCode.PERMISSION_DENIED),
    (NotFoundError, grpc.StatusCode.NOT_FOUND),
    (LimitError, grpc.StatusCode.RESOURCE_EXHAUSTED),
    (HostError, grpc.StatusCode.UNAVAILABLE),
    (StalledError, grpc.StatusCode.DEADLINE_EXCEEDED),
    (ArenaError, grpc.StatusCode.INVALID_ARGUMENT),
)

T = TypeVar("T")
AioContext = grpc.aio.ServicerContext[bytes, bytes]


class _RefusedError(Exception):
    """Ends a call early. Its arguments are a status code and the details."""


class Call:
    """One open call. A service's method gets it as its context."""

    def __init__(
        self, handler: Any, context: AioContext, channel: Channel, pool: ThreadPoolExecutor
    ) -> None:
        self._handler, self._context, self._pool = handler, context, pool
        self.channel, self.connection = channel, channel.connection
        self.invocation_metadata = context.invocation_metadata
        self.timeout = asyncio.timeout(None)
        self.progressed = monotonic()
        self.is_upload = False
        self.sending: asyncio.Task[None] | None = None
        self.ending = grpc.StatusCode.DEADLINE_EXCEEDED, ""

    def abort(self, code: grpc.StatusCode, details: str = "") -> NoReturn:
        raise _RefusedError(code, details)

    async def read(self, seconds: float | None = WAIT_SECONDS) -> Any:
        """Returns the next request, or None after the last."""
        self._allow(seconds, "no request came")
        data = await self._context.read()
        self._allow(seconds and WATCH_SECONDS, "nothing happened")
        try:
            return self._handler.request_deserializer(data) if isinstance(data, bytes) else None
        except DecodeError:
            self.abort(grpc.StatusCode.INTERNAL, "the request is not this method's message")

    async def write(self, response: Any) -> None:
        """Starts to send a response. It cannot wait, as the health service writes under a lock."""
        await self._flush()
        self.sending = asyncio.create_task(self._send(self._handler.response_serializer(response)))

    async def in_thread(self, work: Callable[..., T], *arguments: object) -> T:
        with self.working():
            return await asyncio.wrap_future(self._pool.submit(work, *arguments))

    def working(self) -> AbstractContextManager[None]:
        self._allow(None)
        return self.connection.working()

    def uploading(self) -> AbstractContextManager[None]:
        self._allow(None)
        self.is_upload = True
        return self.connection.uploading()

    def give_way(self) -> None:
        """Ends this call to make room for a new one."""
        if not self.timeout.expired():
            self.timeout.reschedule(0)
        words = f"the ladder has {MOST_CALLS} calls open, and this one was the idlest: try again"
        self.ending = grpc.StatusCode.RESOURCE_EXHAUSTED, words

    async def run(self) -> None:
        kind = self._handler
        method = kind.unary_unary or kind.unary_stream or kind.stream_unary or kind.stream_stream
        request = self._requests() if kind.request_streaming else await self.read()
        if request is None:
            self.abort(grpc.StatusCode.UNIMPLEMENTED, "this method needs a request")
        if inspect.isasyncgenfunction(method):
            async for response in method(request, self):
                await self.write(response)
        elif inspect.iscoroutinefunction(method):
            if (response := await method(request, self)) is not None:
                await self.write(response)
        else:
            await self.write(await self.in_thread(method, request, self))
        await self._flush()

    async def _send(self, data: bytes) -> None:
        with suppress(grpc.aio.BaseError):  # the client has gone, and gRPC will cancel the call
            await self._context.write(data)

    async def _flush(self) -> None:
        if self.sending:
            self._allow(READ_SECONDS, "the answer was not read")
            await asyncio.shield(self.sending)
            self._allow(WATCH_SECONDS, "nothing happened")

    async def _requests(self) -> AsyncIterator[Any]:
        while (request := await self.read()) is not None:
            yield request

    def _allow(self, seconds: float | None, complaint: str = "") -> None:
        """Gives the client `seconds` from now, or for None all the time that it takes."""
        code = self.ending[0]
        if code is grpc.StatusCode.DEADLINE_EXCEEDED and not self.timeout.expired():
            self.progressed = monotonic()
            self.connection.renew(QUIET_SECONDS)
            self.timeout.reschedule(seconds and asyncio.get_running_loop().time() + seconds)
            self.ending = code, f"{complaint} for {seconds} s: call again"


class Calls(grpc.aio.ServerInterceptor):
    """Serves every method as a stream in both directions, which is the same on the wire.

    Otherwise gRPC would wait without end for a unary request, and for its answer to be read.
    """

    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._open: set[Call] = set()
        # Long answers have a thread of their own, so that short ones never queue behind them.
        self._short, self._long = ThreadPoolExecutor(THREADS, "rpc"), ThreadPoolExecutor(1, "rpc")

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        handler = await continuation(handler_call_details)
        return handler and grpc.stream_stream_rpc_method_handler(partial(self._serve, handler))

    async def _serve(self, handler: Any, _: object, context: AioContext) -> None:
        channel = self._relay.channel_of(context.peer())
        if channel is None:
            await context.abort(grpc.StatusCode.UNAVAILABLE, "this is not the ladder's port")
        pool = self._long if handler.response_streaming else self._short
        call = Call(handler, context, channel, pool)
        self._admit(call)
        try:
            async with call.timeout:
                await call.run()
        except _RefusedError as refusal:
            _set_status(context, *refusal.args)
        except ArenaError as error:
            code = next(code for kind, code in _CODES if isinstance(error, kind))
            context.set_trailing_metadata(OWN_ERROR)
            _set_status(context, code, str(error)[:600].encode(errors="replace").decode())
        except TimeoutError:
            context.set_trailing_metadata(OWN_ERROR)
            _set_status(context, *call.ending)
        finally:
            self._open.discard(call)
        # The status waits behind any unread answer, and gRPC has no way to cancel just one call.
        hang_up = asyncio.get_running_loop().call_later(WAIT_SECONDS, call.connection.drop)
        context.add_done_callback(lambda _: hang_up.cancel())  # type: ignore[arg-type]
        if call.sending:
            await call.sending

    def _admit(self, call: Call) -> None:
        if len(self._open) >= MOST_CALLS:
            idlest = min(self._open, key=lambda other: (other.is_upload, other.progressed))
            self._open.remove(idlest)
            idlest.give_way()
        self._open.add(call)


def _set_status(context: AioContext, code: grpc.StatusCode, details: str) -> None:
    context.set_code(code)
    context.set_details(details)
