"""Joins all the routes into one ASGI application."""

from importlib.metadata import version

from fastapi import FastAPI, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from durak_ladder.errors import TokenError
from durak_ladder.pages.rendering import STATIC
from durak_ladder.web.account import challenges, logs, my_bots, signing, uploads
from durak_ladder.web.guide import manual, take_part
from durak_ladder.web.play import routes as play
from durak_ladder.web.problems import explain_problems
from durak_ladder.web.public import api, final, ladder, metrics, replays
from durak_ladder.web.site import Site
from durak_ladder.web.staff import overview, rosters, teams

_SECURITY_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


class _StaticFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Left to guess, a browser may run old scripts for weeks after an upgrade.
        response.headers["Cache-Control"] = "max-age=300"
        return response


def make_app(site: Site) -> ASGIApp:
    app = FastAPI(
        title="Durak Arena",
        summary="Standings, bots and matches of a ladder. Read-only, and open to all.",
        version=version("durak-arena"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's own pages would load scripts from other sites.
        redoc_url=None,
    )
    app.state.site = site
    public = ladder, replays, take_part, api, final, metrics, manual, play
    for routes in (*public, my_bots, signing, uploads, logs, challenges, overview, teams, rosters):
        app.include_router(routes.router)
    app.include_router(overview.door)
    app.add_api_route("/health", api.health, include_in_schema=False)
    app.mount("/static", _StaticFiles(directory=STATIC))
    explain_problems(app)
    app.add_exception_handler(TokenError, signing.ask_to_sign_in)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_SECURITY_HEADERS]
            await send(message)

        if scope["method"] == "HEAD":  # uvicorn leaves the body out.
            scope = {**scope, "method": "GET"}
        await app(scope, receive, send_with_headers)

    return guarded
