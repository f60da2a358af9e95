"""A bot's one stream to the referee."""

import os
import sys
from collections.abc import Iterator
from queue import SimpleQueue
from typing import Any

import grpc

from durak_client import wire
from durak_protocol.v1 import referee_pb2 as pb

REVISION = 1
PLAY = "/durak_protocol.v1.RefereeService/Play"
MOST_ANSWERS = 400  # so many resignations, with their tracebacks, still fit one message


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
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        hello = pb.Hello(seat_token=token, revision=REVISION, tables=tables)
        self._outbox.put(pb.PlayRequest(hello=hello).SerializeToString())

    def send(self, answers: list[bytes]) -> None:
        for first in range(0, len(answers), MOST_ANSWERS):
            self._outbox.put(wire.request(answers[first : first + MOST_ANSWERS]))

    def batches(self) -> Iterator[pb.Batch]:
        """Yields until the match is over. A broken stream ends the program with its cause."""
        # The referee is on this machine, whatever proxy the environment names.
        with grpc.insecure_channel(self._target, [("grpc.enable_http_proxy", 0)]) as channel:
            play: Any = channel.stream_stream(PLAY, response_deserializer=wire.parse_response)
            try:
                for response in play(iter(self._outbox.get, None)):
                    if response.HasField("batch"):
                        yield response.batch
            except grpc.RpcError as error:
                if error.code() is grpc.StatusCode.UNAVAILABLE:
                    sys.exit(f"No referee answers at {self._target}. Is it still running?")
                sys.exit(f"The referee ended the stream ({error.code().name}): {error.details()}")
            finally:
                self._outbox.put(None)
