"""A bot's one stream to the referee.

It uses gRPC's asyncio client, which passes a message through fewer threads than the blocking one.
The event loop runs only inside these calls, so the author's function may start one of its own.
"""

import asyncio
import os
import sys
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import grpc

from durak_client import wire
from durak_protocol.v1 import referee_pb2 as pb

REVISION = 1
PLAY = "/durak_protocol.v1.RefereeService/Play"

T = TypeVar("T")


class Stream:
    def __init__(self, tables: int) -> None:
        self._target = os.environ.get("DURAK_REFEREE", "").strip()
        token = os.environ.get("DURAK_SEAT_TOKEN", "").strip()
        if not self._target or not token:
            sys.exit(
                "This is a Durak bot, and DURAK_REFEREE and DURAK_SEAT_TOKEN are not both set.\n"
                f"Let the arena start it:  durak match {sys.argv[0]} greedy\n"
                "or run `durak referee`, which prints the two variables."
            )
        if tables < 1:
            raise ValueError(f"tables must be at least 1, not {tables}")
        hello = pb.Hello(seat_token=token, revision=REVISION, tables=tables)
        self._hello = pb.PlayRequest(hello=hello).SerializeToString()
        self.answers: list[bytes] = []
        """They leave when the next batch is asked for, or sooner with `flush`."""
        self._loop = asyncio.new_event_loop()
        self._beside: ThreadPoolExecutor | None = None
        with suppress(RuntimeError):
            asyncio.get_running_loop()  # as in a notebook; a thread can run only one loop
            self._beside = ThreadPoolExecutor(1)

    def flush(self) -> None:
        self._run(self._send_answers())

    def batches(self) -> Iterator[pb.Batch]:
        """Yields until the match is over. A broken stream ends the program with its cause."""
        # Has the thread that waits for messages also read the socket, which spares one more.
        os.environ.setdefault("GRPC_EXPERIMENTS", "-event_engine_client")
        channel = self._run(self._connect())
        try:
            while isinstance(data := self._run(self._exchange()), bytes):
                yield wire.parse_response(data).batch
        except grpc.aio.AioRpcError as error:
            if error.code() is grpc.StatusCode.UNAVAILABLE:
                sys.exit(f"No referee answers at {self._target}. Is it still running?")
            sys.exit(f"The referee ended the stream ({error.code().name}): {error.details()}")
        finally:
            self._run(self._close(channel))
            self._loop.close()

    def _run(self, step: Coroutine[Any, Any, T]) -> T:
        if self._beside:
            return self._beside.submit(self._loop.run_until_complete, step).result()
        return self._loop.run_until_complete(step)

    async def _connect(self) -> grpc.aio.Channel:
        # The referee is on this machine, whatever proxy the environment names.
        channel = grpc.aio.insecure_channel(self._target, [("grpc.enable_http_proxy", 0)])
        self._call: Any = channel.stream_stream(PLAY)()
        await self._send(self._hello)
        return channel

    async def _exchange(self) -> object:
        await self._send_answers()
        return await self._call.read()

    async def _send_answers(self) -> None:
        if self.answers:
            data = wire.request(self.answers)
            self.answers.clear()
            await self._send(data)

    async def _send(self, data: bytes) -> None:
        # If the stream has ended, the next read tells why.
        with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
            await self._call.write(data)

    async def _close(self, channel: grpc.aio.Channel) -> None:
        await channel.close()
        await asyncio.gather(
            *asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True
        )
