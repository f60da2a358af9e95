"""Runs a bot's one gRPC stream to the referee."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import TypeVar

from durak_client import newer_referee, wire
from durak_client.grpc_call import Call, CallError

REVISION = 1
PLAY = "/durak_protocol.v1.RefereeService/Play"

T = TypeVar("T")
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
    call = _or_exit(target, Call, target, PLAY)
    with closing(call):
        _or_exit(target, call.send, wire.hello(token, REVISION, tables))
        while (data := _or_exit(target, call.receive)) is not None:
            response = wire.read_response(data)
            if response.welcome is not None:
                newer_referee.stop_at_other_rules(*wire.rules_and_seats(response.welcome))
            for answers in replies(response):
                _or_exit(target, call.send, wire.request(answers))


def _or_exit(target: str, step: Callable[..., T], *arguments: object) -> T:
    try:
        return step(*arguments)
    except (OSError, ValueError):
        sys.exit(f"No referee answers at {target}. Is it still running?")
    except CallError as error:
        sys.exit(f"The referee ended the stream: {error}")
