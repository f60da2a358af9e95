"""The manual's nginx recipe, with real nginx and TLS."""

import os
import re
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress

import httpx
import pytest
import trustme
from contests import FIRST, add_team
from hosting import Arena, post
from support import TESTS, durak, need_tool, wait_for, write_bot

# nginx connects from this address, so that the ladder can tell it from other local clients.
PROXY = "127.0.0.2"
FRAME = """daemon off; master_process off; pid nginx.pid; error_log error.log; events {{}}
http {{
    access_log off; proxy_bind {proxy}; grpc_bind {proxy};
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    {recipe}
}}"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def is_open(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@contextmanager
def nginx(folder, arena, port, authority, limit="201m"):
    program = need_tool(
        "nginx" if shutil.which("nginx") else "/usr/sbin/nginx", "apt install nginx-light"
    )
    folder.mkdir()
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(folder / "pem")
    recipe = re.search(r"```nginx\n(.*?)```", (TESTS.parent / "docs/hosting.md").read_text(), re.S)[
        1
    ]
    for pattern, here in {
        "listen 443": f"listen 127.0.0.1:{port}",
        r"/etc/ssl/arena/\w+.pem": str(folder / "pem"),
        "127.0.0.1:7070": arena.server,
        "http://127.0.0.1:8080": arena.site,
        "201m": limit,
    }.items():
        recipe, count = re.subn(pattern, here, recipe)
        assert count
    user = "user root;" if os.geteuid() == 0 else ""
    (folder / "nginx.conf").write_text(user + FRAME.format(proxy=PROXY, recipe=recipe))
    with subprocess.Popen(
        [program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
    ) as process:
        try:
            wait_for(lambda: is_open(port) or process.poll() is not None)
            assert process.poll() is None, (folder / "error.log").read_text()
            yield
        finally:
            process.terminate()


@pytest.mark.slow
def test_a_student_takes_part_through_nginx(tmp_path):
    port, authority, trust = free_port(), trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    public = {"public_url": f"https://localhost:{port}", "public_server": f"localhost:{port}"}
    settings = {"insecure": True, "sandbox": False, "provisional_games": 0}
    arena = Arena(tmp_path, trusted_proxies=[PROXY], **settings, **public)
    with arena.store() as store:
        token = add_team(store, "R&D")
    large = write_bot(tmp_path / "large.py", f"# {'x' * 3_000_000}\n{FIRST}")
    env = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    options = {"base_url": public["public_url"], "verify": trust, "trust_env": False, "timeout": 60}
    with arena, httpx.Client(**options) as client:
        with nginx(tmp_path / "recipe", arena, port, authority):
            [login] = re.findall(r"durak (login .*)", client.get("/take-part").text)
            assert login == f"login --server localhost:{port}"
            durak(*login.split(), "--tls-ca", tmp_path / "ca.pem", input=token, env=env)
            assert "large@1 has qualified" in durak("submit", large, "--wait", env=env).stdout
            assert "no bot nobody" in durak("versions", "nobody", env=env, status=1).stderr

            assert (
                "; secure" in post(client, "/me/sign-in", token=token).headers["set-cookie"].lower()
            )
            assert (
                post(client, "/me/upload", {"file": ("web.py", large.read_bytes())}).status_code
                == 303
            )
            assert client.get("/api").headers["location"] == f"{public['public_url']}/api/"
        with nginx(tmp_path / "stingy", arena, port, authority, limit="1m"):
            said = durak("submit", large, env=env, status=1).stderr
            assert "too large for the proxy" in said and "http2" not in said.lower()


@pytest.mark.slow
def test_an_upload_that_is_refused_before_it_is_read_gets_its_reason_through_nginx(tmp_path):
    port, authority, trust = free_port(), trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    arena = Arena(tmp_path, sandbox=False, keep_free_mb=10**9)
    options = {"base_url": f"https://localhost:{port}", "verify": trust, "trust_env": False}
    with (
        arena,
        nginx(tmp_path / "nginx", arena, port, authority),
        httpx.Client(**options) as client,
    ):
        post(client, "/me/sign-in", token=arena.add_user("ann"))
        answers = [post(client, "/me/upload", {"file": ("a.py", bytes(10**7))}) for _ in range(40)]
    assert {(a.status_code, "disk is nearly full" in a.text) for a in answers} == {(503, True)}


def test_only_a_trusted_proxy_is_believed_and_no_token_is_sent_round_it(tmp_path):
    arena = Arena(
        tmp_path, insecure=True, sandbox=False, trusted_proxies=["127.0.0.2/31"], keep_free_mb=10**9
    )
    with arena:
        for source, is_trusted in [(PROXY, True), ("127.0.0.1", False)]:
            transport = httpx.HTTPTransport(local_address=source)
            with httpx.Client(base_url=arena.site, transport=transport, trust_env=False) as client:
                assert "--insecure" in client.get("/take-part").text
                client.headers["X-Forwarded-Proto"] = "https"
                assert ("Secure" in client.get("/me").headers["set-cookie"]) == is_trusted
                assert "durak login" not in client.get("/take-part").text
