"""A bot on the bare stubs that commits the fault named by its argument, on its third turn.

It does so once, or in every life if the second argument is `always`.
"""

import os
import sys
import time
from pathlib import Path
from queue import SimpleQueue

import grpc

from durak_protocol.v1 import referee_pb2 as pb

fault, marker = sys.argv[1:]
outbox = SimpleQueue()


def answer(*answers):
    outbox.put(pb.PlayRequest(reply=pb.Reply(answers=answers)).SerializeToString())


def commit(good):
    if fault == "hang":
        time.sleep(100)
    elif fault == "crash":
        print("my last words", file=sys.stderr)
        os._exit(3)
    elif fault == "illegal":
        answer(pb.Answer(turn_id=good.turn_id, move_index=99))
    elif fault == "blank":
        answer(pb.Answer(turn_id=good.turn_id))
    elif fault == "twice":
        answer(good, good)
    elif fault == "unknown":
        answer(pb.Answer(turn_id=10**9, move_index=0))
    elif fault == "huge":
        answer(pb.Answer(turn_id=good.turn_id, resign="x" * 10**7))
    elif fault == "garbage":
        outbox.put(b"\xff\xff\xff")
    elif fault == "close":
        outbox.put(None)


hello = pb.Hello(seat_token=os.environ["DURAK_SEAT_TOKEN"])
outbox.put(pb.PlayRequest(hello=hello).SerializeToString())
channel = grpc.insecure_channel(os.environ["DURAK_REFEREE"])
play = channel.stream_stream("/durak_protocol.v1.RefereeService/Play")
for data in play(iter(outbox.get, None)):
    turns = pb.PlayResponse.FromString(data).batch.turns
    assert len(turns) <= 1, "a hello without tables means one game at a time"
    for turn in turns:
        good = pb.Answer(turn_id=turn.id, move_index=0)
        if turn.id >= 3 and not Path(marker).exists():
            if marker != "always":
                Path(marker).touch()
            commit(good)
        else:
            answer(good)
