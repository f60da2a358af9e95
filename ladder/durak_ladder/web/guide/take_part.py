"""The pages Take part and About, and the downloads for somebody who has only the site's address."""

import shlex
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from starlette.datastructures import URL

from durak_ladder.errors import NotFoundError
from durak_ladder.project.kits import KIT_NAME, KITS, PROTO_FOLDER, Language, kit_archive
from durak_ladder.project.source import project_files, source_archive
from durak_ladder.web.guide.manual import download
from durak_ladder.web.guide.markdown import about_html
from durak_ladder.web.problems import visitors_log
from durak_ladder.web.site import Site, TheSite
from durak_referee.errors import ArenaError, HostError
from durak_referee.running.host import Platform

# pip would take a name with a hyphen for that of a release, and keep its first build for ever.
SOURCE_FILE = "durak_arena.tar.gz"
PROTO_FILES = ("referee.proto", "ladder.proto")

router = APIRouter(include_in_schema=False)


@router.get("/take-part")
async def take_part(site: TheSite, request: Request) -> Response:
    # A visitor's headers choose these commands, so they must not reach another visitor.
    commands = {"source": _source_address(site, request), "login": _login_flags(site, request)}
    # A cluster's platform changes as its workers come and go.
    workers = site.settings.cluster and _platform(site)

    def build(_: object) -> str:
        values = {"settings": site.settings, "protos": PROTO_FILES, "kits": KITS}
        return site.render("guide/take_part.html", platform=_platform(site), **commands, **values)

    return await site.public_page(request, build, inputs=(commands, workers))


def _platform(site: Site) -> Platform | None:
    with suppress(HostError):  # A cluster without workers has no platform.
        return site.platform()
    return None


def _source_address(site: Site, request: Request) -> str:
    """Returns the address that pip installs from, quoted for a shell."""
    is_secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    home = site.settings.public_url or f"{'https' if is_secure else 'http'}://{request.url.netloc}"
    return shlex.quote(f"{home.rstrip('/')}/{SOURCE_FILE}")


def _login_flags(site: Site, request: Request) -> str | None:
    """Returns the flags of `durak login`, unless they would send a token round a proxy's TLS."""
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
    return HTMLResponse(site.render("guide/about.html", html=html))


@router.get(f"/{SOURCE_FILE}")
def source() -> Response:
    return download(source_archive(), "application/gzip", SOURCE_FILE)


@router.get("/kits/{language}.zip")
def kit(language: str) -> Response:
    if language not in KITS:
        raise NotFoundError(f"there are kits for {', '.join(KITS)}: pick one under Take part")
    archive = kit_archive(Language(language))
    return download(archive, "application/zip", f"{KIT_NAME}-{language}.zip")


@router.get("/protocol/{name}")
def proto_file(name: str) -> PlainTextResponse:
    if name not in PROTO_FILES:
        raise NotFoundError(f"the protocol's files are {' and '.join(PROTO_FILES)}")
    return PlainTextResponse(project_files()[PROTO_FOLDER + name])
