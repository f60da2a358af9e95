"""The pages that tell how to take part."""

import shlex
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from starlette.datastructures import URL

from durak_ladder.arena.ladder import visitors_log
from durak_ladder.errors import NotFoundError
from durak_ladder.project.kits import KITS, PROTO_FOLDER
from durak_ladder.project.source import project_files
from durak_ladder.web.guide import downloads, manual
from durak_ladder.web.guide.markdown import about_html
from durak_ladder.web.site import Site, TheSite
from durak_referee.errors import ArenaError, HostError
from durak_referee.running.host import Platform

PROTO_FILES = ("referee.proto", "ladder.proto")

router = APIRouter(include_in_schema=False)
router.include_router(manual.router)
router.include_router(downloads.router)


@router.get("/take-part")
async def take_part(site: TheSite, request: Request) -> Response:
    # A visitor's headers choose these, so they must not reach another visitor.
    source, login = _source(site, request), _login(site, request)

    def build(_: object) -> str:
        values = {"settings": site.settings, "protos": PROTO_FILES, "kits": KITS}
        return site.render(
            "take_part.html", platform=_platform(site), source=source, login=login, **values
        )

    workers = site.settings.cluster and repr(_platform(site))  # which come and go
    return await site.public_page(request, build, more=(source, login, workers))


def _platform(site: Site) -> Platform | None:
    with suppress(HostError):  # a cluster without workers
        return site.platform()
    return None


def _source(site: Site, request: Request) -> str:
    """The address that pip installs from, as a word for a shell."""
    is_secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    home = site.settings.public_url or f"{'https' if is_secure else 'http'}://{request.url.netloc}"
    return shlex.quote(home.rstrip("/") + downloads.ARENA)


def _login(site: Site, request: Request) -> str | None:
    """The flags of `durak login`, unless they would send a token round the proxy's TLS."""
    settings = site.settings
    url = URL(settings.public_url) if settings.public_url else request.url
    in_the_clear = settings.insecure and not settings.tls_cert and url.scheme == "http"
    if settings.public_server:
        server = settings.public_server
        in_the_clear = in_the_clear and bool(settings.public_url)
    elif settings.tls_cert or "https" not in (url.scheme, request.headers.get("x-forwarded-proto")):
        server = f"{url.netloc.removesuffix(f':{url.port}')}:{site.grpc_port}"
    else:
        return None
    return f"--server {server}{' --insecure' * in_the_clear}"


@router.get("/about")
def about(site: TheSite) -> HTMLResponse:
    try:
        html = about_html(site.settings)
    except ArenaError as error:
        visitors_log.warning("The page About is not shown: %s", error)
        raise HostError("this page cannot be read just now: tell the organiser") from None
    if html is None:
        raise NotFoundError("this arena has no page about itself: start from the standings")
    return HTMLResponse(site.render("prose.html", title="About", section="/about", html=html))


@router.get("/protocol/{name}")
def proto_file(name: str) -> PlainTextResponse:
    if name not in PROTO_FILES:
        raise NotFoundError(f"the protocol's files are {' and '.join(PROTO_FILES)}")
    return PlainTextResponse(project_files()[PROTO_FOLDER + name])
