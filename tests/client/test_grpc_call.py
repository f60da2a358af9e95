"""The SDK's own gRPC client, against grpcio's server."""

import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from random import Random

import grpc
import pytest

from durak_client.grpc_call import WINDOW, Call, CallError


@contextmanager
def call_to(script, host="127.0.0.1", **options):
    methods = {"Play": grpc.stream_stream_rpc_method_handler(script)}
    handler = grpc.method_handlers_generic_handler("Test", methods)
    settings = [(f"grpc.{name}", value) for name, value in options.items()]
    server = grpc.server(ThreadPoolExecutor(1), [handler], options=settings)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        with closing(Call(f"{host}:{port}", "/Test/Play")) as call:
            yield call
    finally:
        server.stop(None).wait()


@pytest.mark.parametrize("options", [{}, {"http2.bdp_probe": 0, "http2.lookahead_bytes": 1000}])
def test_messages_of_any_size_come_back_whole_through_more_than_a_window(options):
    sizes = [0, 1, 16_378, 16_379, 16_380, 65_535, *[2_000_000] * (WINDOW // 1_000_000), 3]
    rng = Random(1)

    def echo(requests, _):
        for _ in sizes:
            yield next(requests)

    with call_to(echo, "localhost", **options) as call:
        for size in sizes:
            call.send(message := rng.randbytes(size))
            assert call.receive() == message
        assert call.receive() is None


@pytest.mark.parametrize("before", [[], [b"first"]], ids=["at once", "after a message"])
def test_an_error_comes_in_the_servers_own_words(before):
    def refuse(_, context):
        yield from before
        context.abort(grpc.StatusCode.ABORTED, "100% нет: grpc-status\x010")

    with call_to(refuse) as call:
        for _ in range(3):
            call.send(bytes(100_000))  # It must not wait for room on a stream that has ended.
        assert [call.receive() for _ in before] == before
        with pytest.raises(CallError) as caught:
            call.receive()
    assert str(caught.value) == "100% нет: grpc-status\x010 (gRPC status 10)"


@pytest.mark.parametrize("last_words", [b"", struct.pack(">IBI", 100 << 8, 0, 1) + b"half"])
def test_a_connection_that_breaks_off_is_not_taken_for_the_end_of_a_match(last_words):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        call = Call(f"127.0.0.1:{listener.getsockname()[1]}", "/Test/Play")
        with closing(call), listener.accept()[0] as server:
            server.sendall(last_words)
            server.shutdown(socket.SHUT_WR)
            with pytest.raises(ConnectionError):
                call.receive()
