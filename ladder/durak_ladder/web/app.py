"""The website as an application, and the thread that serves it."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from threading import Thread

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from durak_ladder.addresses import join_address
from durak_ladder.arena.settings import DEFAULT_WEB_PORT, Settings
from durak_ladder.web import account, api, pages
from durak_ladder.web.problems import explain_problems
from durak_ladder.web.rendering import STATIC
from durak_ladder.web.site import Site
from durak_referee.errors import ArenaError

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


def make_app(site: Site) -> ASGIApp:
    app = FastAPI(
        title="Durak Arena",
        summary="Standings, bots and matches of a ladder. Read-only, and open to all.",
        version=version("durak-arena"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's own pages load scripts from outside
        redoc_url=None,
    )
    app.state.site = site
    for router in (pages.router, account.router, api.router):
        app.include_router(router)
    app.add_api_route("/health", api.health, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    explain_problems(app)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        if scope["method"] == "HEAD":  # the server leaves the body out
            scope = {**scope, "method": "GET"}
        await app(scope, receive, send_with_headers)

    return guarded


def listen(settings: Settings) -> socket.socket:
    """Unless a port is asked for, a busy default gives way to a free one."""
    host, asked = settings.host.strip("[]"), settings.web_port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in [DEFAULT_WEB_PORT, 0] if asked is None else [asked]:
        try:
            listener = socket.create_server((host, port), family=family, backlog=512)
        except OSError as error:
            problem = f"cannot listen on {join_address(host, port)}: {error.strerror}"
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise ArenaError(f"{problem}. Choose another --web-port or --host")


@contextmanager
def serving(site: Site, listener: socket.socket) -> Iterator[None]:
    config = uvicorn.Config(
        make_app(site),
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=2,
        ssl_certfile=site.settings.tls_cert or None,
        ssl_keyfile=site.settings.tls_key or None,
    )
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=[[listener]], name="web", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(5)
