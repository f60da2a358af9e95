"""The exchange in docs/protocol.md is what a real run sends, apart from the clock.

Run this file to print the exchange afresh.
"""

import re
import tempfile
from pathlib import Path

from support import TESTS, durak, write_bot

BOT = """
import os, queue, grpc
from google.protobuf.text_format import MessageToString
from durak_protocol.v1 import referee_pb2 as pb, referee_pb2_grpc

def show(who, message):
    print(who, MessageToString(message, as_one_line=True, use_short_repeated_primitives=True))

def send(**payload):
    show("bot:", pb.PlayRequest(**payload))
    outbox.put(pb.PlayRequest(**payload))

outbox, turns = queue.SimpleQueue(), 0
send(hello={"seat_token": os.environ["DURAK_SEAT_TOKEN"], "revision": 1})
referee = referee_pb2_grpc.RefereeServiceStub(grpc.insecure_channel(os.environ["DURAK_REFEREE"]))
for response in referee.Play(iter(outbox.get, None)):
    show("referee:", response)
    for turn in response.batch.turns:
        choice = {"move_index": 0} if turn.id < 3 else {"resign": "enough for an example"}
        send(reply={"answers": [{"turn_id": turn.id, **choice}]})
"""


def exchange(folder):
    bot = write_bot(folder / "example.py", BOT)
    durak("match", bot, "greedy", "--deals", 1, "--no-mirror", "--seed", "docs", "--logs", folder)
    return (folder / "example.log").read_text()


def steady(text):
    return re.sub(r'clock_ms: \d+|seat_token: "\w+"|\s', "", text)


def test_the_documented_exchange_is_a_real_one(tmp_path):
    page = (TESTS.parent / "docs/protocol.md").read_text()
    assert steady(page.split("```text")[1].split("```")[0]) == steady(exchange(tmp_path))


if __name__ == "__main__":
    import textwrap

    with tempfile.TemporaryDirectory() as scratch:
        for line in exchange(Path(scratch)).splitlines():
            print(textwrap.fill(line, 100, subsequent_indent="    "))
