import socket
import subprocess
import sys

import pytest
from support import TESTS, need_tool

from durak_ladder.server.listening import listen
from durak_referee.errors import ArenaError

VISIT = """
import pathlib, re, shlex, sys, urllib.request
from hosting import Arena
from support import durak
for host in sys.argv[2:]:
    flags = ("--host", host, "--insecure", "--no-sandbox")
    with Arena(pathlib.Path(sys.argv[1]), *flags, keep_free_mb=10**9) as arena:  # so no matches
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(arena.site)
        printed = re.search("durak (standings.*)", arena.log)[1]
        assert "greedy" in durak(*shlex.split(printed)).stdout
        print(arena.site.rpartition(":")[0], arena.server.rpartition(":")[0])
"""
KNOCK = """
import socket, sys
from durak_ladder.server.listening import listen
for host in sys.argv[1:]:
    with listen(host, [0], "--port") as listeners:
        port = listeners[0].getsockname()[1]
        print(*(a for a, family in (("127.0.0.1", socket.AF_INET), ("::1", socket.AF_INET6))
                if socket.socket(family).connect_ex((a, port)) == 0))
"""


def without_network(code, *arguments):
    """Runs Python where a wildcard address reaches nothing but a loopback of its own."""
    alone = [need_tool("bwrap", "apt install bubblewrap"), "--dev-bind", "/", "/", "--unshare-net"]
    command = [*alone, "--die-with-parent", sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, cwd=TESTS, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_a_wildcard_is_both_families_and_any_other_host_its_own_addresses(sandbox):
    *answers, by_name = without_network(KNOCK, "::", "[::]", "0.0.0.0", "::1", "[::1]", "localhost")
    assert answers == ["127.0.0.1 ::1"] * 3 + ["::1"] * 2
    assert "127.0.0.1" in by_name


@pytest.mark.slow
def test_both_ports_answer_at_the_printed_addresses(tmp_path, sandbox):
    said = without_network(VISIT, tmp_path, "::", "::1")
    assert said == [f"http://{host} {host}" for host in ["127.0.0.1", "[::1]"]]


def test_a_port_that_is_taken_in_one_family_is_not_used(sandbox):
    code = """if True:
        import socket
        from durak_ladder.server.listening import listen
        with socket.create_server(("127.0.0.1", 8080)), listen("::", [8080, 8081], "") as found:
            print(*(listener.getsockname()[1] for listener in found))
    """
    assert without_network(code) == ["8081 8081"]


def test_a_taken_port_is_reported_with_its_flag():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = pytest.raises(ArenaError, match=rf":{port}: .*in use. Choose another --web-port")
        with refusal, listen("127.0.0.1", [port], "--web-port"):
            pass
