"""Turns whatever goes wrong into a helpful page, or JSON under /api/."""

from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from durak_ladder.errors import DeniedError, LimitError, NotFoundError, StalledError
from durak_ladder.web.site import site_of
from durak_referee.errors import ArenaError, HostError
from durak_referee.text import printable

_STATUSES = (
    (DeniedError, 403),
    (NotFoundError, 404),
    (StalledError, 408),
    (LimitError, 429),
    (HostError, 503),
)
_WORDS = {
    404: "there is nothing at this address: check its spelling, or start from the standings",
    405: "this address does not take that kind of request: start from its page",
}


def status_of(error: Exception) -> int:
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), 400)


def explain_problems(app: FastAPI) -> None:
    for kind in (ArenaError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _explain)


async def _explain(request: Request, error: Exception) -> Response:
    status, words, headers = status_of(error), str(error), None
    if isinstance(error, RequestValidationError):
        words = "; ".join(f"{e['loc'][-1]} is wrong: {e['msg'].lower()}" for e in error.errors())
    elif isinstance(error, HTTPException):
        status, headers = error.status_code, error.headers
        words = _WORDS.get(status, error.detail)
    words = printable(words)
    if request.url.path.startswith(("/api/", "/health")):
        return JSONResponse({"error": words}, status, headers)
    title = HTTPStatus(status).phrase.capitalize()
    page = site_of(request).render("problem.html", status=status, title=title, words=words)
    return HTMLResponse(page, status, headers)
