"""Whatever clients hold open on a server with 1,024 files, it serves the others."""

import re
import signal
import socket
import ssl
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event

import grpc
import httpx
import psutil
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from hosting import Arena, bearer
from ladders import add_bot, play
from loiterers import (
    LADDER,
    REFLECTION,
    WATCH,
    Loiterers,
    calls,
    form,
    is_closed,
    upload_header,
    wait_for_ends,
)
from support import sdk_bot, wait_for

from durak_ladder.arena.ladder import Ladder
from durak_protocol.v1 import ladder_pb2 as pb

pytestmark = pytest.mark.skipif(not hasattr(socket, "TCP_INFO"), reason="needs Linux")

FLOOD = 1050
GET = b"GET /rules HTTP/1.1\r\nHost: test\r\n\r\n"
RECORDS = (LADDER + "GetRecords", pb.GetRecordsRequest(match=1))


def cramped(folder, *flags):
    arena = Arena(folder, *flags, sandbox=False, provisional_games=0, uploads_per_hour=5)
    arena.file_limit = 1024
    with arena.store() as store:
        ladder = Ladder(store)
        ladder.open_boards(provisional_games=0, seats=[2])
        add_bot(ladder, "first", "ace")
        for rated in ("ace", "random", "heuristic", "search"):  # so the ladder starts at rest
            play(ladder, rated, "greedy")
    return arena


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    with cramped(tmp_path_factory.mktemp("connections")) as arena:
        yield arena


@pytest.fixture
def hold(arena):
    with Loiterers(arena) as loiterers:
        yield loiterers


@pytest.fixture
def bot(tmp_path):
    return sdk_bot(tmp_path / "bot.py")


@contextmanager
def new_channel(arena):
    with grpc.insecure_channel(arena.server, [("grpc.use_local_subchannel_pool", 1)]) as channel:
        yield channel


def submit(channel):
    return channel.stream_unary(LADDER + "Submit", pb.SubmitRequest.SerializeToString)


@contextmanager
def stalling():
    """Gives a maker of request streams, which go quiet after their messages."""
    over = Event()

    def requests(*messages):
        yield from messages
        over.wait()

    try:
        yield requests
    finally:
        over.set()


def answer_to(connection):
    with connection.makefile("rb") as file:
        head = b"".join(iter(file.readline, b"\r\n")).decode()
        return head + file.read(int(re.search(r"content-length: (\d+)", head)[1])).decode()


def answered_watches(channel, count):
    health = health_pb2_grpc.HealthStub(channel)
    watches = [health.Watch(health_pb2.HealthCheckRequest(), timeout=30) for _ in range(count)]
    for watch in watches:
        with suppress(grpc.RpcError):
            assert next(watch).status == health_pb2.HealthCheckResponse.SERVING
    return watches


def assert_serves(arena):
    assert httpx.get(f"{arena.site}/", trust_env=False, timeout=8).status_code == 200
    with new_channel(arena) as channel:
        assert b"greedy" in channel.unary_unary(LADDER + "GetStandings")(b"", timeout=8)
    assert psutil.Process(arena.process.pid).num_fds() < 900


@pytest.mark.slow
def test_a_bot_is_uploaded_and_plays_while_both_ports_are_full_of_silence(arena, hold, bot):
    token = arena.add_user("ann")
    for _ in range(FLOOD):
        hold.web(), hold.rpc()
    assert_serves(arena)
    assert arena.qualify(token, bot, "ann's").state == "playing"
    assert len(arena.log) < 20_000


def test_idle_streams_hold_no_threads_and_give_way_even_on_their_own_channel(arena, hold):
    for method in (REFLECTION, LADDER + "GetStandings"):
        hold.rpc(calls(300, method))
    with new_channel(arena) as channel:
        # gRPC takes in calls that start together in any order, so the newest wait for the others.
        watches, newest = answered_watches(channel, 600), answered_watches(channel, 100)
        services = ProtoReflectionDescriptorDatabase(channel).get_services()
        assert LADDER.strip("/") in services
        assert_serves(arena)
        assert psutil.Process(arena.process.pid).num_threads() < 64
        ended = wait_for(lambda: [watch for watch in watches if watch.done()], 5)
        assert ended[0].code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert "the idlest" in ended[0].details()
        assert not any(watch.done() for watch in newest)


def test_stalled_uploads_give_way_to_their_owners_next_and_cost_no_quota(arena, hold, bot):
    browser = hold.browser(token := arena.add_user("bob"))
    head, body = form(browser)
    with stalling() as requests, new_channel(arena) as channel:
        stream = requests(upload_header(9), pb.SubmitRequest(chunk=b"x"))
        first = submit(channel).future(stream, 30, bearer(token))
        # It is the idlest upload only once the server has read its byte.
        wait_for(lambda: any((arena.data / "incoming").glob("*/*")))
        stalled = [hold.web(head + body[:500]) for _ in range(4)]
        assert "a newer one took its place" in first.exception().details()
    stalled.append(hold.web(b"".join(form(browser, bot.read_bytes()))))
    assert answer_to(stalled[-1]).startswith("HTTP/1.1 303")
    crowd = hold.rpc(calls(20, LADDER + "Submit", upload_header(9), token=token))
    wait_for_ends(crowd, 16)  # Otherwise one of them could be newer than the last upload.
    for connection in stalled[:4]:
        assert "a newer one took its place" in answer_to(connection)
    assert arena.upload(token, bot).number == 1


@pytest.mark.slow
def test_noise_is_left_out_of_the_log_and_counted_but_no_seed_hash_is(tmp_path):
    with Arena(tmp_path, sandbox=False, jobs=6, provisional_games=1200) as arena:
        with Loiterers(arena) as hold:
            for _ in range(200):
                assert hold.web(b"\x16\x03\x01 noise\r\n\r\n").recv(12) == b"HTTP/1.1 400"
        wait_for(lambda: arena.log.count("seed hash") >= 6, 5)
    written = arena.log.count("Invalid HTTP request")
    assert written <= 20
    assert written + sum(map(int, re.findall(r"Left out (\d+)", arena.log))) == 200


@pytest.mark.slow
@pytest.mark.parametrize(
    ("port", "data", "count"),
    [
        ("web", GET[:20], FLOOD),
        ("web", GET, FLOOD),
        ("rpc", calls(0, ""), FLOOD),
        ("rpc", calls(2, REFLECTION), FLOOD),
        ("rpc", calls(1, WATCH, health_pb2.HealthCheckRequest(), end=True), 300),
        ("rpc", calls(1, *RECORDS, end=True), 300),
        ("rpc", calls(600, *RECORDS, end=True), 1),
    ],
    ids=["half a head", "keep-alive", "channels", "reflection", "watch", "records", "on one"],
)
def test_others_are_served_during_a_flood_of(arena, hold, port, data, count):
    for _ in range(count):
        getattr(hold, port)(data)
    assert_serves(arena)


@pytest.mark.slow
def test_a_flood_does_not_push_out_an_upload_or_another_address(arena, hold, bot):
    head, body = form(hold.browser(arena.add_user("cat")), bot.read_bytes())
    body = body.replace(b"bot.py", b"cat.py")
    upload = hold.web(head + body[:-9])
    address = upload.getpeername()
    other = hold.enter_context(socket.create_connection(address, 30, ("127.0.0.2", 0)))
    assert_serves(arena)
    for _ in range(FLOOD):
        hold.web()
    assert_serves(arena)
    upload.sendall(body[-9:]), other.sendall(GET)
    assert answer_to(upload).startswith("HTTP/1.1 303")
    assert answer_to(other).startswith("HTTP/1.1 200")


@pytest.mark.slow
def test_many_users_stalled_uploads_hold_up_nobody(arena, hold, bot):
    for number in range(70):
        token = arena.add_user(f"idler {number}")
        chunk = pb.SubmitRequest(chunk=b"x")
        hold.rpc(calls(4, LADDER + "Submit", upload_header(10**8), chunk, token=token))
    assert_serves(arena)
    assert arena.qualify(arena.add_user("dan"), bot, "dan's").state == "playing"
    assert psutil.Process(arena.process.pid).num_threads() < 100
    hold.close()
    wait_for(lambda: not any((arena.data / "incoming").iterdir()), 30)


@contextmanager
def slow_link(hold):
    """Gives an address that passes 20 kB a second on to the gRPC port."""

    def pump(source, sink, pause):
        with suppress(OSError):
            while data := source.recv(2000):
                sink.sendall(data)
                time.sleep(pause)
            sink.shutdown(socket.SHUT_RDWR)

    def carry():
        with listener.accept()[0] as near, hold.rpc() as far:
            pool.submit(pump, far, near, 0)
            pump(near, far, 0.1)

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(2) as pool:
        listener.settimeout(30)
        pool.submit(carry)
        yield f"127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.slow
def test_all_that_stalls_or_trickles_ends_but_a_slow_link_gets_through(tmp_path, bot):
    """This is one test, so that all the deadlines run side by side."""
    arena = cramped(tmp_path)
    arena.prelude = "from durak_ladder.server import grpc_calls; grpc_calls.READ_SECONDS = 3"
    with arena, Loiterers(arena) as hold:
        assert_deadlines_hold(arena, hold, bot)


def assert_deadlines_hold(arena, hold, bot):
    browser = hold.browser(token := arena.add_user("eve"))
    patient = hold.browser(patients_token := arena.add_user("fay"))
    head, body = form(browser)
    uploads = [hold.web(head + body[:500]) for _ in range(2)]
    trickling = [hold.web(GET[:-2] + b"X: "), hold.web(form(browser, bytes(999), "/me/join")[0])]
    others = [hold.web(), hold.web(GET[:20]), hold.web(GET), hold.web(GET * 2000)]
    others += [hold.rpc(), hold.rpc(b"PRI"), hold.rpc(calls(1, *RECORDS, end=True))]
    bot.write_text(bot.read_text() + "#" * 260_000)  # one chunk of it takes 13 s
    slow_head, slow_body = form(patient, bot.read_bytes())
    slow = hold.web(slow_head)

    with (
        stalling() as requests,
        new_channel(arena) as channel,
        slow_link(hold) as address,
        ThreadPoolExecutor(1) as pool,
    ):
        command = ("submit", bot, "--name", "fay's", "--server", address)
        submitted = pool.submit(arena.durak, *command, token=patients_token)
        stalled = submit(channel).future(requests(upload_header(9)), 60, bearer(token))
        methods = (REFLECTION, LADDER + "GetStandings", LADDER + "Submit")
        idle = [channel.stream_stream(m)(requests(), 60, bearer(token)) for m in methods]
        slow_body = slow_body.replace(b"bot.py", b"fay.py")
        for start in range(0, len(slow_body), 2000):
            slow.sendall(slow_body[start : start + 2000])
            for connection in [*trickling, uploads[0]]:
                with suppress(OSError):
                    connection.send(b"x")
            time.sleep(0.1)
        assert answer_to(slow).startswith("HTTP/1.1 303")
        assert "Submitted fay's@1" in submitted.result().stdout
        assert all(map(is_closed, trickling))
        for connection in uploads:
            assert re.match("(?s)HTTP/1.1 408.*check your connection", answer_to(connection))
        assert stalled.code() == grpc.StatusCode.DEADLINE_EXCEEDED
        assert "check your connection" in stalled.details()
        assert {call.details() for call in idle} == {"no request came for 10 s: call again"}
    wait_for(lambda: all(map(is_closed, others)), 40)


@pytest.mark.slow
def test_a_small_bot_overtakes_another_users_huge_archive(arena, bot, tmp_path):
    with zipfile.ZipFile(huge := tmp_path / "huge.zip", "w") as archive:
        for number in range(19_000):
            archive.writestr(f"{number % 100}/{number}", b"x")
    tokens, incoming = (arena.add_user("gil"), arena.add_user("hal")), arena.data / "incoming"
    with ThreadPoolExecutor(1) as pool:
        refused = pool.submit(arena.upload, tokens[0], huge)
        [first] = wait_for(lambda: list(incoming.glob("*/files/0")))
        arena.upload(tokens[1], bot, "hal's")
        assert first.exists() and not (first.parent / "99/18999").exists()
        assert "bot.toml" in refused.exception().details()


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_server_stops_though_all_is_held_open(tmp_path, stop):
    with cramped(tmp_path) as arena, Loiterers(arena) as hold:
        browser = hold.browser(token := arena.add_user("ann"))
        hold.web(form(browser)[0]), hold.web(GET * 2000)
        hold.rpc(calls(2, LADDER + "Submit", upload_header(9), token=token))
        hold.rpc(calls(50, REFLECTION)), hold.rpc(calls(50, *RECORDS, end=True))
        for _ in range(100):
            hold.web(), hold.rpc()
        assert_serves(arena)
        arena.process.send_signal(stop)
        assert arena.process.wait(8) == 128 + stop  # before any of their deadlines


@pytest.mark.slow
def test_stalled_tls_handshakes_give_way_and_end(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca := tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        both := tmp_path / "server.pem"
    )
    flags = ("--tls-cert", both, "--tls-key", both)
    with cramped(tmp_path, *flags) as arena, Loiterers(arena) as hold:
        held = [port(b"\x16\x03\x01") for _ in range(FLOOD) for port in (hold.web, hold.rpc)]
        hold.web(GET), hold.rpc(GET)
        trusted = ssl.create_default_context(cafile=ca)
        assert httpx.get(arena.site, verify=trusted, trust_env=False, timeout=8).status_code == 200
        assert "greedy" in arena.durak("standings", "--tls-ca", ca).stdout
        wait_for(lambda: all(map(is_closed, held)), 20)
