"""Tells from the cookies who a visitor is, and checks that a form came from one of our pages."""

import hmac
import secrets
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from starlette.datastructures import FormData

from durak_ladder.errors import DeniedError
from durak_ladder.store.people.users import knows_token
from durak_ladder.web.site import site_of

_TOKEN_COOKIE = "durak_token"
_BROWSER_COOKIE = "durak_visitor"
# Release 9bb03dd stored the token in this cookie, which all ladders of a host shared. It is still
# read, because it may hold a user's only copy of the token.
_SHARED_COOKIE = "durak_token"
COOKIE_SECONDS = 30 * 24 * 3600
SMALL_FORM = 16 * 1024
_FORGED = "this form is out of date, or came from another site: reload its page and try again"


def cookie_of(request: Request, name: str) -> str:
    return request.cookies.get(_own_name(request, name), "")


def set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    """An empty value deletes the cookie."""
    secure = request.url.scheme == "https" or site_of(request).settings.public_url[:6] == "https:"
    name, seconds = _own_name(request, name), COOKIE_SECONDS if value else 0
    response.set_cookie(name, value, seconds, httponly=True, secure=secure, samesite="lax")


def _own_name(request: Request, name: str) -> str:
    """A browser sends the same cookies to every port of a host, so each ladder marks its own."""
    return f"{name}_{site_of(request).mark}"


def browser_of(request: Request) -> str:
    """Returns the secret id that the browser got with its first private page, if it has one."""
    return cookie_of(request, _BROWSER_COOKIE)


def token_of(request: Request) -> str:
    """Returns the user's token, if any. It may read the database, so call it in a thread."""
    return cookie_of(request, _TOKEN_COOKIE) or _our_shared_token(request)


def with_token(request: Request, response: Response, token: str) -> Response:
    """Makes the response sign the browser in, or out if `token` is empty. Call it in a thread."""
    set_cookie(request, response, _TOKEN_COOKIE, token)
    if _our_shared_token(request):
        response.delete_cookie(_SHARED_COOKIE)
    return response


def _our_shared_token(request: Request) -> str:
    if token := request.cookies.get(_SHARED_COOKIE):
        with site_of(request).read() as db:
            if knows_token(db, token):
                return token
    return ""


def private_page(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    """Renders a page for this visitor alone. Each form on it must send `csrf` back."""
    browser = browser_of(request)
    if not (browser.isascii() and browser.isalnum()):
        browser = secrets.token_hex(16)
    page = site_of(request).render(template, csrf=_csrf(request, browser), **values)
    response = HTMLResponse(page, status, {"Cache-Control": "no-store"})
    set_cookie(request, response, _BROWSER_COOKIE, browser)
    return response


def _csrf(request: Request, browser: str) -> str:
    # A neighbouring site can plant a browser's id, but it cannot read the user's token.
    token = cookie_of(request, _TOKEN_COOKIE) or request.cookies.get(_SHARED_COOKIE, "")
    return hmac.new(f"{browser}/{token}".encode(errors="replace"), b"form", "sha256").hexdigest()


def require_ours(request: Request, form: FormData) -> None:
    """Refuses a form unless our site gave it to this browser since it last signed in or out."""
    if not same_secret(text_of(form, "csrf"), _csrf(request, browser_of(request))):
        raise DeniedError(_FORGED)


def is_same_origin(request: Request) -> bool:
    """Whether the browser says that one of our pages sent the request. No page can fake that."""
    is_our_origin = request.headers.get("origin") == str(request.base_url).rstrip("/")
    return is_our_origin or request.headers.get("sec-fetch-site") == "same-origin"


def declared_size(request: Request) -> int:
    """Returns a form's size, after all the checks that can be made before its body is read."""
    is_foreign = request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    if is_foreign or not browser_of(request):
        raise DeniedError(_FORGED)
    length = request.headers.get("content-length", "")
    if "transfer-encoding" in request.headers or not length.isdecimal():
        raise HTTPException(411, "a form needs a Content-Length")
    return int(length)


async def read_form(request: Request) -> FormData:
    if declared_size(request) > SMALL_FORM:
        raise HTTPException(413, "this form is over the limit of 16 KiB")
    return await request.form(max_files=0, max_fields=8, max_part_size=SMALL_FORM)


UncheckedForm = Annotated[FormData, Depends(read_form)]
"""A form that may be forged. The route must call `require_ours` before it changes anything."""


async def _checked(request: Request, form: UncheckedForm) -> FormData:
    require_ours(request, form)
    return form


CheckedForm = Annotated[FormData, Depends(_checked)]


def text_of(form: FormData, field: str) -> str:
    value = form.get(field)
    return value.strip() if isinstance(value, str) else ""


def id_in(form: FormData, field: str) -> int:
    """Returns 0, which nothing has as its id, if the field holds no id."""
    text = text_of(form, field)
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def download_headers(file_name: str) -> dict[str, str]:
    disposition = f"attachment; filename*=UTF-8''{quote(file_name, safe='')}"
    return {"Content-Disposition": disposition, "Cache-Control": "no-store"}


def same_secret(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
