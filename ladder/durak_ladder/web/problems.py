"""Turns whatever goes wrong into a helpful page, or JSON under /api/."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from durak_ladder.errors import DeniedError, LadderError, LimitError, NotFoundError, StalledError
from durak_ladder.web.site import site_of
from durak_referee.config_files import shortened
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
_TROUBLE = "the arena is in trouble just now: try again later, and tell the organiser if it lasts"
# What a parameter must be, by pydantic's name for the error.
_WANTED = {
    "int_parsing": "a whole number",
    "int_parsing_size": "a smaller number",
    "greater_than_equal": "at least {ge:,}",
    "less_than_equal": "at most {le:,}",
    "enum": "{expected}",
    "literal_error": "{expected}",
}

visitors_log = logging.getLogger("ladder.visitors")


def status_of(error: Exception) -> int:
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), 400)


def words_for_page(error: ArenaError) -> str:
    """Returns what a visitor is told. A fault of the machine goes to the log instead."""
    if isinstance(error, LadderError):
        return error.on_site
    if isinstance(error, HostError):
        visitors_log.warning("A page failed: %s", error)
        return _TROUBLE
    return str(error)


def explain_problems(app: FastAPI) -> None:
    for kind in (ArenaError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, explain)


def explain(request: Request, error: Exception) -> Response:
    status, words, headers = status_of(error), str(error), None
    is_page = not request.url.path.startswith(("/api/", "/health"))
    if isinstance(error, RequestValidationError):
        words = "; ".join(map(_complaint, error.errors()))
    elif isinstance(error, HTTPException):
        status, headers = error.status_code, error.headers
        words = _WORDS.get(status, error.detail)
    elif isinstance(error, ArenaError) and is_page:
        words = words_for_page(error)
    words = printable(words)
    if not is_page:
        return JSONResponse({"error": words}, status, headers)
    title = HTTPStatus(status).phrase.capitalize()
    page = site_of(request).render("problem.html", status=status, title=title, words=words)
    return HTMLResponse(page, status, headers)


def _complaint(fault: Mapping[str, Any]) -> str:
    """Says what is wrong with one parameter of a request."""
    where, key = fault["loc"][0], fault["loc"][-1]
    # Visitors see a query's keys, but not our names for the parts of a path.
    part = f"“{shortened(str(fault['input']))}”" if where == "path" else key
    wanted = _WANTED.get(fault["type"], "").format_map(fault.get("ctx", {}))
    why = f"it must be {wanted}" if wanted else fault["msg"].lower()
    whole = "address" if where in ("path", "query") else "request"
    return f"in this {whole}, {part} is wrong: {why}"
