"""A real gRPC server that plays a later referee, from a script of messages."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc

from durak_protocol.v1 import referee_pb2 as pb

NEW = 99  # None of the protocol's enums has this value.
NEW_FIELD = b"\xf8\x07\x01"
SEVEN = {"kind": "MOVE_KIND_PLAY", "cards": ["CARD_7C"]}
TAKE = {"kind": "MOVE_KIND_TAKE"}


def turn(**changes):
    """Seat 1 defends against 6C."""
    fields = {
        "id": 1,
        "seat": 1,
        "phase": "PHASE_DEFEND",
        "hand": ["CARD_6D", "CARD_7C"],
        "legal_moves": [SEVEN, TAKE],
        "trump_card": "CARD_AS",
        "players": [{"hand_size": 1}, {"hand_size": 2}],
        "attacks": ["CARD_6C"],
        "defender": 1,
        "limit": 2,
        "bout": 9,
    }
    return pb.Turn.FromString(pb.Turn(**fields | changes).SerializeToString() + NEW_FIELD)


def play(command, turns=(), games_over=(), rules="podkidnoy", seats=2, cwd=None):
    """Returns the ended process, and its answers in the order of their turns' ids."""
    answers = []

    def script(requests, _):
        next(requests)
        welcome = pb.Welcome(revision=2, rules=rules, seats=seats)
        yield pb.PlayResponse(welcome=welcome).SerializeToString()
        yield NEW_FIELD  # This is a whole message of a new kind.
        yield pb.PlayResponse(batch={"turns": turns, "games_over": games_over}).SerializeToString()
        while len(answers) < len(turns) and (request := next(requests, None)):
            answers.extend(request.reply.answers)

    method = grpc.stream_stream_rpc_method_handler(script, pb.PlayRequest.FromString)
    service = pb.DESCRIPTOR.services_by_name["RefereeService"].full_name
    handler = grpc.method_handlers_generic_handler(service, {"Play": method})
    server = grpc.server(ThreadPoolExecutor(1), [handler])
    target = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        env = os.environ | {"DURAK_REFEREE": target, "DURAK_SEAT_TOKEN": "token"}
        done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, timeout=60)
    finally:
        server.stop(None).wait()
    return done, sorted(answers, key=lambda answer: answer.turn_id)
