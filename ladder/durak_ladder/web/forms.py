"""Who a visitor is, and that a form really came from our page."""

import hmac
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from starlette.datastructures import FormData

from durak_ladder.errors import DeniedError
from durak_ladder.store.people.users import knows_token
from durak_ladder.web.site import site_of

TOKEN_COOKIE = "durak_token"
VISITOR_COOKIE = "durak_visitor"
# All ladders of a host once shared this cookie, and it may hold the only copy of a token.
_SHARED_COOKIE = "durak_token"
COOKIE_SECONDS = 30 * 24 * 3600
SMALL_FORM = 16 * 1024
_FORGED = "this form is out of date, or came from another site: reload its page and try again"


def cookie_of(request: Request, name: str) -> str:
    return request.cookies.get(_own_name(request, name), "")


def set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    secure = request.url.scheme == "https" or site_of(request).settings.public_url[:6] == "https:"
    name, seconds = _own_name(request, name), COOKIE_SECONDS if value else 0
    response.set_cookie(name, value, seconds, httponly=True, secure=secure, samesite="lax")


def _own_name(request: Request, name: str) -> str:
    """A browser sends the same cookies to every port of a host, so each ladder marks its own."""
    return f"{name}_{site_of(request).mark}"


def token_of(request: Request) -> str:
    """It may read the database, so call it in a thread."""
    return cookie_of(request, TOKEN_COOKIE) or _our_shared_token(request)


def set_token(request: Request, response: Response, token: str) -> None:
    """An empty token signs the browser out. It may read the database too."""
    set_cookie(request, response, TOKEN_COOKIE, token)
    if _our_shared_token(request):
        response.delete_cookie(_SHARED_COOKIE)


def _our_shared_token(request: Request) -> str:
    if token := request.cookies.get(_SHARED_COOKIE):
        with site_of(request).read() as db:
            if knows_token(db, token):
                return token
    return ""


def private_page(request: Request, template: str, status: int = 200, **values: object) -> Response:
    """A page for this visitor alone, whose forms can use `csrf`."""
    visitor = cookie_of(request, VISITOR_COOKIE)
    if not (visitor.isascii() and visitor.isalnum()):
        visitor = secrets.token_hex(16)
    page = site_of(request).render(template, csrf=_csrf(request, visitor), **values)
    response = HTMLResponse(page, status, {"Cache-Control": "no-store"})
    set_cookie(request, response, VISITOR_COOKIE, visitor)
    return response


def declared_size(request: Request) -> int:
    """Checks all that can be checked before a form's body is read."""
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise DeniedError(_FORGED)
    if not cookie_of(request, VISITOR_COOKIE):
        raise DeniedError(_FORGED)
    length = request.headers.get("content-length", "")
    if "transfer-encoding" in request.headers or not length.isdecimal():
        raise HTTPException(411, "a form needs a Content-Length")
    return int(length)


@asynccontextmanager
async def posted(request: Request, with_file: bool = False) -> AsyncIterator[FormData]:
    """A form from one of our pages."""
    async with received(request, with_file) as form:
        require_ours(request, form)
        yield form


@asynccontextmanager
async def received(request: Request, with_file: bool = False) -> AsyncIterator[FormData]:
    """A form that may be forged. Call `require_ours` before it changes anything."""
    if declared_size(request) > SMALL_FORM and not with_file:
        raise HTTPException(413, "this form is over the limit of 16 KiB")
    async with request.form(max_files=with_file, max_fields=8, max_part_size=SMALL_FORM) as form:
        yield form


def require_ours(request: Request, form: FormData) -> None:
    expected = _csrf(request, cookie_of(request, VISITOR_COOKIE))
    if not same_secret(text_of(form, "csrf"), expected):
        raise DeniedError(_FORGED)


async def require_ours_of_any_age(request: Request) -> None:
    """Also takes a form from before the visitor last signed in, which does for signing out."""
    origin, own_origin = request.headers.get("origin"), str(request.base_url).rstrip("/")
    if request.headers.get("sec-fetch-site") == "same-origin" or origin == own_origin:
        return
    async with received(request) as form:
        browsers_half = _half_of_csrf(cookie_of(request, VISITOR_COOKIE))
        if origin or not same_secret(text_of(form, "csrf")[: len(browsers_half)], browsers_half):
            require_ours(request, form)


def text_of(form: FormData, field: str) -> str:
    value = form.get(field)
    return value.strip() if isinstance(value, str) else ""


def same_secret(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def _csrf(request: Request, visitor: str) -> str:
    # Bound to the token too, as a neighbouring site can plant a cookie but cannot read ours.
    token = cookie_of(request, TOKEN_COOKIE) or request.cookies.get(_SHARED_COOKIE, "")
    return _half_of_csrf(visitor) + _half_of_csrf(f"{visitor}/{token}")


def _half_of_csrf(secret: str) -> str:
    return hmac.new(secret.encode(errors="replace"), b"form", "sha256").hexdigest()[:32]
