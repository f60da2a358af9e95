"""The commands of authors and organisers, against a real server."""

import json
import os

import grpc
import pytest
import trustme
from cli.helpers import with_only_greedy
from hosting import Arena, bearer
from support import durak, durak_json, sdk_bot, wait_for, write_bot

from durak_protocol.v1 import ladder_pb2 as pb


@pytest.fixture(scope="module")
def arena(tmp_path_factory, sandbox):
    with with_only_greedy(Arena(tmp_path_factory.mktemp("ladder"), uploads_per_hour=4)) as arena:
        yield arena


@pytest.mark.slow
def test_an_author_submits_a_bot_and_follows_it(arena, tmp_path):
    token = durak("user", "add", "ann", "--data", arena.data).stdout.removesuffix("\n")
    env = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    durak("login", "--server", arena.server, input=f"\ufeff{token}\r\n", env=env)
    assert (tmp_path / "durak/login.json").stat().st_mode & 0o77 == 0
    sdk_bot(tmp_path / "my bot/main.py", before="print('\\x1b[2Jhello')")
    write_bot(tmp_path / "my bot/bot.toml", 'name = "Zoë"\nrun = "main.py"')
    assert "Zoë@1 has qualified" in durak("submit", tmp_path / "my bot", "--wait", env=env).stdout

    wait_for(lambda: arena.board()["Zoë"]["rank"] and "Resting" in arena.log.splitlines()[-1])
    board = durak_json("standings", env=env)
    assert board == durak_json("standings", "--data", arena.data)
    assert "Zoë@1" in durak("standings", env=env).stdout
    played = durak_json("matches", "zoë", env=env)["matches"]
    match = played[0]
    games = durak("records", match["id"], env=env).stdout
    assert "12 games verified" in durak("verify", "-", input=games).stdout
    assert json.loads(games.splitlines()[0])["seed_hash"] in arena.log
    opponents = durak_json("head-to-head", "Zoë@1", env=env)["opponents"]
    assert sum(opponent["games"] for opponent in opponents) == 12 * len(played)
    assert durak("log", "zoë", env=env).stdout == "\\x1b[2Jhello\n"
    both = durak("log", "zoë", "--match", match["id"], "--match", 0, "--qualifying", env=env).stdout
    titles = [line for line in both.splitlines() if line and "hello" not in line]
    assert titles == ["Qualifying", f"Match {match['id']}", "Latest match"]
    assert both.count("hello") >= 3
    for command in (["standings"], ["standings", "--data", arena.data], ["head-to-head", "zoë"]):
        two, three = durak(*command, "--seats", 2, "--seats", 3, env=env).stdout.split("3 seats")
        assert "greedy@1" in two and three.strip()
    assert (
        "belongs to ann" in arena.durak("log", "zoë", token=arena.add_user("eve"), status=1).stderr
    )

    broken = sdk_bot(tmp_path / "broken.py", "raise ValueError('\\x1b]0;oops')")
    failed = durak("submit", broken, "--name", "zoë", "--wait", env=env, status=1).stderr
    assert "Zoë@2 did not qualify" in failed and "in choose" in failed
    assert "ValueError: \\x1b]0;oops" in failed and "\x1b" not in failed + arena.log
    listed = durak_json("versions", "zoë", env=env)["versions"]
    assert [version["state"] for version in listed] == ["failed", "playing"]
    durak("retire", "zoë", env=env)
    assert "Zoë" not in arena.board()
    assert "Zoë@1 is playing" in durak("activate", "zoë@1", env=env).stdout


@pytest.mark.slow
def test_an_organiser_backs_up_voids_and_removes_while_the_server_runs(arena, tmp_path):
    version = arena.qualify(arena.add_user("bob"), sdk_bot(tmp_path / "cheat.py"))
    wait_for(lambda: arena.board()["cheat"]["games"])
    durak("backup", tmp_path / "copy", "--data", arena.data)
    assert "cheat@1" in durak("export", "--data", tmp_path / "copy").stdout
    assert (tmp_path / "copy/bots" / version.digest / "bot.py").exists()

    [voided] = arena.matches("cheat")
    durak("void", voided.id, "--reason", "late", "--reason", "rigged", "--data", arena.data)
    wait_for(lambda: [match.state for match in arena.matches("cheat")] == ["finished", "void"])
    assert arena.board()["cheat"]["games"] == 12
    assert arena.matches("cheat")[1].note == "late; rigged"
    assert "all its versions" in durak("remove", "cheat@1", "--data", arena.data, status=2).stderr
    durak("remove", "cheat", "--data", arena.data)
    assert "cheat" not in arena.board() and not (arena.data / "bots" / version.digest).exists()


def test_wrong_uploads_are_refused_and_limited(arena, tmp_path):
    token = arena.add_user("cat")

    def refusal(token, data=b"x", **header):
        header = {"file_name": "bot.py", "size": len(data)} | header
        requests = [pb.SubmitRequest(header=header), pb.SubmitRequest(chunk=data)]
        with pytest.raises(grpc.RpcError) as error:
            arena.stub.Submit(iter(requests), metadata=bearer(token))
        return f"{error.value.code().name}: {error.value.details()}"

    assert refusal("guess").startswith("UNAUTHENTICATED")
    assert "200 MB" in refusal(token, size=200_000_001)
    assert "not as long" in refusal(token, size=2)
    assert "not a whole zip" in refusal(token, file_name="bot.zip")
    assert "cannot be a name" in refusal(token, name="\x1b[0m")
    assert refusal(token, name="greedy").startswith("PERMISSION_DENIED")
    assert "is empty" in refusal(token, b"")
    assert refusal(token).startswith("RESOURCE_EXHAUSTED: the limit is 4 uploads an hour")


@pytest.mark.slow
def test_a_second_server_on_the_same_folder_or_port_is_refused(arena, tmp_path):
    assert "another server" in durak("serve", "--data", arena.data, "--port", 0, status=1).stderr
    port = arena.server.split(":")[1]
    assert "--port" in durak("serve", "--data", tmp_path, "--port", port, status=1).stderr


def test_tokens_are_not_taken_in_the_clear_off_loopback(tmp_path):
    done = durak("serve", "--data", tmp_path / "data", "--host", "0.0.0.0", status=1)
    assert "--tls-cert" in done.stderr and not (tmp_path / "data").exists()


@pytest.mark.slow
def test_a_ladder_serves_over_tls(tmp_path):
    authority = trustme.CA()
    (tmp_path / "ca.pem").write_text(authority.cert_pem.bytes().decode(), newline="\r\n")
    (tmp_path / "wide.pem").write_text(authority.cert_pem.bytes().decode(), "utf-16")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        both := tmp_path / "server.pem"
    )
    flags = ("--tls-cert", both, "--tls-key", both, "--no-sandbox")
    with Arena(tmp_path, *flags, keep_free_mb=10**9) as arena:  # A full disk stops matches.
        assert "greedy" in arena.durak("standings", "--tls-ca", tmp_path / "ca.pem").stdout
        wide = arena.durak("standings", "--tls-ca", tmp_path / "wide.pem", status=1)
        assert "not a certificate in PEM" in wide.stderr
        assert "--tls-ca" in arena.durak("standings", status=1).stderr
