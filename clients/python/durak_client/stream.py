"""Runs a bot's one gRPC stream to the referee.

It uses gRPC's asyncio client, which passes a message through fewer threads than the blocking one.
"""

import asyncio
import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any

import grpc

from durak_client import newer_referee, wire
from durak_protocol.v1 import referee_pb2 as pb

REVISION = 1
PLAY = "/durak_protocol.v1.RefereeService/Play"

Replies = Callable[[wire.Response], Iterable[list[bytes]]]
"""A function that yields the answers to a batch, in one or more replies."""


def play(tables: int, replies: Replies) -> None:
    """Plays until the match is over. If the stream breaks, the program exits with the cause."""
    target = os.environ.get("DURAK_REFEREE", "").strip()
    token = os.environ.get("DURAK_SEAT_TOKEN", "").strip()
    if not target or not token:
        sys.exit(
            "This is a Durak bot, and DURAK_REFEREE and DURAK_SEAT_TOKEN are not both set.\n"
            f"Let the arena start it:  durak match {sys.argv[0]} greedy\n"
            "or run `durak referee`, which prints the two variables."
        )
    if tables < 1:
        raise ValueError(f"tables must be at least 1, not {tables}")
    # With this setting, the thread that waits for messages also reads the socket, which is faster.
    os.environ.setdefault("GRPC_EXPERIMENTS", "-event_engine_client")
    match = _play(target, pb.Hello(seat_token=token, revision=REVISION, tables=tables), replies)
    try:
        # Under `asyncio.run`, Ctrl-C could not interrupt a bot that is thinking.
        with closing(asyncio.new_event_loop()) as loop:
            if _is_loop_running():  # A notebook has its own event loop.
                ThreadPoolExecutor(1).submit(loop.run_until_complete, match).result()
            else:
                loop.run_until_complete(match)
    except grpc.aio.AioRpcError as error:
        if error.code() is grpc.StatusCode.UNAVAILABLE:
            sys.exit(f"No referee answers at {target}. Is it still running?")
        sys.exit(f"The referee ended the stream ({error.code().name}): {error.details()}")


async def _play(target: str, hello: pb.Hello, replies: Replies) -> None:
    # The referee is on this machine, whatever proxy the environment names.
    async with grpc.aio.insecure_channel(target, [("grpc.enable_http_proxy", 0)]) as channel:
        call: Any = channel.stream_stream(PLAY)()
        with suppress(asyncio.InvalidStateError):  # A write after the stream's end raises this.
            await call.write(pb.PlayRequest(hello=hello).SerializeToString())
            while isinstance(data := await call.read(), bytes):
                response = wire.read_response(data)
                if response.welcome is not None:
                    newer_referee.stop_at_other_rules(pb.Welcome.FromString(response.welcome))
                for answers in replies(response):
                    await call.write(wire.request(answers))
        await call.code()
        await call.read()  # This raises if the stream ended in an error.


def _is_loop_running() -> bool:
    with suppress(RuntimeError):
        return bool(asyncio.get_running_loop())
    return False
