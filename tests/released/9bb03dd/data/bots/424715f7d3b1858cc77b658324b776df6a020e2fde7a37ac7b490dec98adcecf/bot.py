"""Plays the few games that qualify it, and forfeits later ones, each for another cause."""

import os
import time
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import grpc

from durak_protocol.v1 import referee_pb2 as pb

# A match has three restarts, so the faults that need one are spread over the table sizes.
OF_TWO = dict(enumerate(["illegal", "resign", "twice", "crash", "close", "hang"], 7))
OF_MORE = dict(enumerate(["memory", "disk", "processes"], 7))
outbox = SimpleQueue()


def answers(turn):
    good = pb.Answer(turn_id=turn.id, move_index=0)
    match (OF_TWO if len(turn.players) == 2 else OF_MORE).get(turn.game_id):
        case None:
            return [good]
        case "illegal":
            return [pb.Answer(turn_id=turn.id, move_index=99)]
        case "resign":
            return [pb.Answer(turn_id=turn.id, resign="no good move")]
        case "twice":
            return [good, good]
        case "close":
            outbox.put(None)
            time.sleep(60)
        case "hang":
            time.sleep(60)
        case "memory":
            _held = b"x" * 400 * 10**6
            time.sleep(60)
        case "processes":
            with suppress(OSError):
                for _ in range(64):
                    os.posix_spawnp("sleep", ["sleep", "20"], {})
            return [pb.Answer(turn_id=turn.id, resign="no more processes")]
        case "disk":
            with suppress(OSError):
                Path("/tmp/notes").write_bytes(bytes(20 * 10**6))
            time.sleep(1)
    print("my last words", flush=True)
    os._exit(3)


hello = pb.Hello(seat_token=os.environ["DURAK_SEAT_TOKEN"])
outbox.put(pb.PlayRequest(hello=hello).SerializeToString())
channel = grpc.insecure_channel(os.environ["DURAK_REFEREE"])
play = channel.stream_stream("/durak_protocol.v1.RefereeService/Play")
with suppress(grpc.RpcError):  # a traceback would put this machine's paths into the log
    for data in play(iter(outbox.get, None)):
        for turn in pb.PlayResponse.FromString(data).batch.turns:
            outbox.put(pb.PlayRequest(reply=pb.Reply(answers=answers(turn))).SerializeToString())
