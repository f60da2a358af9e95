"""`durak referee` keeps seats open for bots that are started by hand."""

import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from queue import SimpleQueue

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from support import DURAK, durak, durak_json, records, sdk_bot, wait_for

from durak_protocol.v1 import referee_pb2 as pb
from durak_protocol.v1.referee_pb2_grpc import RefereeServiceStub


@contextmanager
def local_referee(tmp_path, *arguments):
    output = tmp_path / "output"
    with output.open("w") as file:
        command = [*DURAK, "referee", "--port", "0", *map(str, arguments)]
        process = subprocess.Popen(command, stdout=file, stderr=file)
    try:
        wait_for(lambda: "Waiting" in output.read_text())
        found = re.findall(r"DURAK_REFEREE=(\S+)\nDURAK_SEAT_TOKEN=(\S+)", output.read_text())
        seats = [os.environ | {"DURAK_REFEREE": at, "DURAK_SEAT_TOKEN": key} for at, key in found]
        yield process, seats, output
    finally:
        process.terminate()
        process.wait()
    assert "durak_referee" not in output.read_text()


def test_a_bot_may_be_restarted_and_its_game_goes_on(tmp_path):
    dies = sdk_bot(tmp_path / "dies.py", "turn.note('a \\a plan')\nif turn.bout == 3: os._exit(1)")
    works = sdk_bot(tmp_path / "works.py", "assert turn.clock_ms == 0")
    path = tmp_path / "games.jsonl"
    with local_referee(tmp_path, "--record", path) as (referee, [seat], output):
        assert subprocess.run([sys.executable, dies], env=seat).returncode == 1
        wait_for(lambda: "has left" in output.read_text())
        assert re.search(r"(greedy|open-1) leads \w\w", output.read_text())
        assert re.search(r"\n  open-1 .*\n    note: a \\x07 plan\n", output.read_text())
        for rounds in (1, 2):
            assert subprocess.run([sys.executable, works], env=seat).returncode == 0
            assert len(records(path)) == 10 * rounds
        assert referee.poll() is None
    assert "forfeit" not in path.read_text()
    durak("verify", path)


def test_several_seats_stay_open_and_the_referee_ends_after_its_deals(tmp_path):
    bot, path = sdk_bot(tmp_path / "bot.py"), tmp_path / "games.jsonl"
    flags = ["random", "--seats", 3, "--deals", 2, "--record", path]
    with local_referee(tmp_path, *flags) as (referee, seats, _):
        bots = [subprocess.Popen([sys.executable, bot], env=seat) for seat in seats]
        assert [process.wait() for process in [*bots, referee]] == [0, 0, 0]
    assert [sorted(game["players"]) for game in records(path)] == [
        ["open-1", "open-2", "random"]
    ] * 2


def test_tokens_are_checked_and_the_service_describes_itself(tmp_path):
    with (
        local_referee(tmp_path) as (_, [seat], _),
        grpc.insecure_channel(seat["DURAK_REFEREE"]) as channel,
    ):
        play, token = RefereeServiceStub(channel).Play, seat["DURAK_SEAT_TOKEN"]

        def refusal(request):
            with pytest.raises(grpc.RpcError) as error:
                next(play(iter([request])))
            return error.value.code().name

        assert refusal(pb.PlayRequest(hello={"seat_token": "guess"})) == "UNAUTHENTICATED"
        assert refusal(pb.PlayRequest(reply={})) == "INVALID_ARGUMENT"
        newer = pb.PlayRequest(hello={"seat_token": token, "revision": 99})
        assert refusal(newer) == "FAILED_PRECONDITION"
        outbox, hello = SimpleQueue(), pb.PlayRequest(hello={"seat_token": token})
        outbox.put(hello)
        stream = play(iter(outbox.get, None))
        assert next(stream).welcome == pb.Welcome(revision=1, rules="podkidnoy", seats=2)
        assert refusal(hello) == "ALREADY_EXISTS"
        outbox.put(None)

        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.SERVING
        services = ProtoReflectionDescriptorDatabase(channel).get_services()
        assert "durak_protocol.v1.RefereeService" in services


def test_in_a_match_a_token_is_spent_once_its_stream_has_closed(tmp_path):
    before = f"""
    import pathlib
    kept, token = pathlib.Path({str(tmp_path / "token")!r}), os.environ["DURAK_SEAT_TOKEN"]
    restarted = kept.exists()
    if restarted:
        os.environ["DURAK_SEAT_TOKEN"] = kept.read_text()
        try:
            run(lambda turn: None)
        except SystemExit as refusal:
            print(refusal)
        os.environ["DURAK_SEAT_TOKEN"] = token
    kept.write_text(token)
    """
    bot = sdk_bot(tmp_path / "bot.py", "restarted or os._exit(1)", before)
    flags = ["--deals", 2, "--tables", 1, "--no-mirror", "--logs", tmp_path]
    assert durak_json("match", bot, "greedy", *flags)["bots"][0]["forfeits"] == 1
    assert "this seat token is spent (gRPC status 7)" in (tmp_path / "bot.log").read_text()


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        assert "--port" in durak("referee", "--port", taken.getsockname()[1], status=1).stderr
