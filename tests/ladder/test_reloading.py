"""A server takes new settings and certificates on SIGHUP, and its systemd units are sound."""

import os
import pty
import re
import signal
import ssl
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from queue import Queue

import grpc
import httpx
import pytest
from contests import FIRST, add_team
from hosting import Arena, bearer, post
from loiterers import upload_header
from support import DURAK, TESTS, durak, durak_json, need_tool, wait_for, write_bot

from durak_protocol.v1 import ladder_pb2 as pb
from durak_protocol.v1.ladder_pb2_grpc import LadderServiceStub

pytestmark = pytest.mark.slow

IDLE = {"sandbox": False, "provisional_games": 0}


def test_new_settings_take_effect_and_wrong_ones_do_not(tmp_path):
    now = datetime.now(UTC)
    arena = Arena(tmp_path, title="Old", invite_code="old", closes_at=now, **IDLE).without_search()
    with arena.store() as store:
        token, bot = add_team(store, "A"), write_bot(tmp_path / "bot.py", FIRST)
    with arena, httpx.Client(base_url=arena.site, trust_env=False) as client:
        assert "· Old" in client.get("/rules").text
        assert "deadline has passed" in arena.durak("submit", bot, token=token, status=1).stderr
        assert post(client, "/me/join", name="ann", code="new").status_code == 403
        later = {"closes_at": now + timedelta(days=1), "title": "New", "invite_code": "new"}
        for wrong, cause in [({"bank_ms": "fast"}, "bank_ms"), ({"about": "gone.md"}, "gone.md")]:
            arena.configure(**later, **wrong, **IDLE)
            assert re.search(f"old settings stay in force: .*{cause}", arena.reload())
        (arena.data / "arena.toml").unlink()
        assert "old settings stay" in arena.reload() and "· Old" in client.get("/rules").text
        arena.configure(**later, memory_mb=500, bank_ms=7000, **IDLE)
        assert "only with a restart: memory_mb\n" in arena.reload()
        assert "· New" in client.get("/rules").text and "7 s" in client.get("/take-part").text
        assert post(client, "/me/join", name="ann", code="new").status_code == 303
        arena.durak("submit", bot, token=token)
        last = [
            c
            for c in durak_json("history", "--data", arena.data)["history"]
            if c["action"] == "set"
        ][-1]
        assert "bank_ms = 7000" in last["subject"] and "memory_mb" not in last["subject"]


def certify(folder, kind):
    key = ["ec", "-pkeyopt", f"ec_paramgen_curve:{kind}"] if kind.startswith("P-") else [kind]
    command = [
        need_tool("openssl", "apt install openssl"),
        "req",
        "-x509",
        "-nodes",
        "-newkey",
        *key,
    ]
    command += ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    command += ["-keyout", "key.pem", "-out", "cert.pem"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return (folder / "cert.pem").read_text()


def answers_with(arena, certificate):
    with grpc.secure_channel(
        arena.server, grpc.ssl_channel_credentials(certificate.encode())
    ) as channel:
        board = LadderServiceStub(channel).GetStandings(pb.GetStandingsRequest(), timeout=60)
    trust = ssl.create_default_context(cadata=certificate)
    return board.standings and httpx.get(arena.site, verify=trust, trust_env=False).is_success


def test_a_renewed_certificate_reaches_both_ports_and_an_unusable_one_neither(tmp_path):
    arena = Arena(tmp_path, tls_cert="cert.pem", tls_key="key.pem", keep_free_mb=10**9, **IDLE)
    for kind in ("ed25519", "P-521"):
        certify(arena.data, kind)
        assert "RSA, P-256 or P-384" in durak("serve", "--data", arena.data, status=1).stderr
    certificate = certify(arena.data, "rsa")
    with arena:
        for kind in ("P-256", "ed25519", "P-384"):
            assert answers_with(arena, certificate)
            renewed = certify(arena.data, kind)
            assert ("old settings stay" in arena.reload()) == (kind == "ed25519")
            certificate = certificate if kind == "ed25519" else renewed
        assert answers_with(arena, certificate)


def test_an_upload_outlasts_a_renewal(tmp_path):
    arena, data = Arena(tmp_path, tls_cert="cert.pem", tls_key="key.pem", **IDLE), FIRST.encode()
    trust = grpc.ssl_channel_credentials(certify(arena.data, "P-256").encode())
    token, chunks = arena.without_search().add_user("ann"), Queue()
    with arena, grpc.secure_channel(arena.server, trust) as channel:
        chunks.put(upload_header(len(data)))
        upload = LadderServiceStub(channel).Submit.future(iter(chunks.get, None), 60, bearer(token))
        wait_for(lambda: any((arena.data / "incoming").iterdir()))
        renewed = certify(arena.data, "P-256")
        arena.reload()
        assert answers_with(arena, renewed)
        chunks.put(pb.SubmitRequest(chunk=data))
        chunks.put(None)
        assert upload.result().version.number == 1


def test_a_server_still_stops_when_its_terminal_closes(tmp_path):
    arena, (ours, theirs) = Arena(tmp_path, keep_free_mb=10**9, **IDLE), pty.openpty()
    command = [*DURAK, "serve", "--data", arena.data, "--port", "0", "--web-port", "0"]
    hang_up = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, preexec_fn=hang_up) as server:
        try:
            os.close(theirs)
            with open(ours, "rb") as terminal:
                assert any(b"held up" in line for line in terminal)
            server.send_signal(signal.SIGHUP)
            assert server.wait(60) in (129, 120)  # Python gives 120 if a last line is unwritten.
        finally:
            server.kill()


def test_the_manuals_units_pass_systemds_check(tmp_path):
    page = (TESTS.parent / "docs/hosting.md").read_text()
    units = re.findall(r"```ini\n# /etc/systemd/system/(\S+)\n(.*?)```", page, re.S)
    here = str(Path(sys.executable).parent)
    files = [
        write_bot(tmp_path / name, text.replace("/opt/durak/bin", here)) for name, text in units
    ]
    for file in files:
        file.chmod(0o644)
    check = [need_tool("systemd-analyze", "apt install systemd"), "verify", "--recursive-errors=no"]
    done = subprocess.run([*check, *files], capture_output=True, text=True)
    assert len(files) == 3 and (done.returncode, done.stderr) == (0, "")
