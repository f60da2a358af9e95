"""A command tells a ladder's own words from a failure on the way to it."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import Mock

import grpc
from support import durak

from durak_ladder.server import grpc_port
from durak_ladder.server.grpc_service import LadderService
from durak_ladder.server.listening import in_background, listen
from durak_ladder.settings import Settings
from durak_protocol.v1 import ladder_pb2_grpc
from durak_referee.errors import HostError


@contextmanager
def serving(service):
    server = grpc.server(ThreadPoolExecutor(1))
    ladder_pb2_grpc.add_LadderServiceServicer_to_server(service, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None).wait()


def test_trouble_on_the_ladders_machine_is_shown_in_its_own_words():
    ladder = Mock()
    ladder.store.read.side_effect = HostError("no space is left")
    service = LadderService(ladder, Settings(), Mock(), Mock())
    with (
        listen("127.0.0.1", [0], "--port") as listeners,
        in_background(grpc_port.serving(service, listeners, None, 1)),
    ):
        address = f"127.0.0.1:{listeners[0].getsockname()[1]}"
        for command in (["standings"], ["records", 1]):
            done = durak(*command, "--server", address, status=1)
            assert done.stderr == "Error: no space is left\n"


def test_a_failure_on_the_way_gets_a_hint_even_if_the_host_is_called_ladder():
    class Proxy(ladder_pb2_grpc.LadderServiceServicer):
        def GetStandings(self, request, context):
            context.abort(grpc.StatusCode.UNAVAILABLE, "cannot resolve ladder.example")

    with serving(Proxy()) as address:
        assert "Check --server" in durak("standings", "--server", address, status=1).stderr


def test_a_ladders_name_is_looked_up_as_other_programs_do_it():
    """On macOS, gRPC's own resolver does not know of a VPN's name servers."""
    env = os.environ | {"GRPC_VERBOSITY": "debug", "GRPC_TRACE": "event_engine_dns"}
    with serving(ladder_pb2_grpc.LadderServiceServicer()) as address:
        named = address.replace("127.0.0.1", "localhost")
        said = durak("standings", "--server", named, env=env, status=1).stderr
    assert "creating NativePosixDNSResolver" in said and "is not a ladder" in said
