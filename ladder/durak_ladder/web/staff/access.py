"""Keeps everybody but the staff out, and makes each of their forms act only once."""

import secrets
from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import Annotated, Any, TypeVar, cast
from urllib.parse import quote, unquote

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from durak_ladder.arena.uploads.repeats import LatestForms
from durak_ladder.errors import DeniedError, TokenError
from durak_ladder.store.people.users import User
from durak_ladder.web import forms
from durak_ladder.web.account.my_bots import signed_in
from durak_ladder.web.site import Site, TheSite

_NOTICE_COOKIE = "durak_staff_notice"

T = TypeVar("T")


def require_staff(site: TheSite, request: Request) -> User:
    if not forms.token_of(request):
        raise TokenError("you are not signed in: sign in at /staff, and try again")
    if not (user := signed_in(site, request)).staff:
        raise DeniedError("these pages are for the staff, and your token is not one of theirs")
    return user


Staff = Annotated[User, Depends(require_staff)]


def staff_router() -> APIRouter:
    """Returns a router that checks the visitor before any of its routes reads a request."""
    return APIRouter(
        prefix="/staff", include_in_schema=False, dependencies=[Depends(require_staff)]
    )


def staff_page(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    notice = unquote(forms.cookie_of(request, _NOTICE_COOKIE))
    told = {"notice": notice, "problem": "", "typed": {}, "form_id": secrets.token_hex(8)}
    response = forms.private_page(request, f"staff/{template}", status, **told | values)
    if notice:
        forms.set_cookie(request, response, _NOTICE_COOKIE, "")
    return response


def redirect(request: Request, path: str, notice: str) -> Response:
    """Answers a form that worked, so that a reload does not send it again."""
    response = RedirectResponse(path, 303)
    forms.set_cookie(request, response, _NOTICE_COOKIE, quote(notice[:400], safe=""))
    return response


def once(site: Site, staff: User, form: FormData, act: Callable[[], T]) -> T:
    """Repeats the first answer after a double click or a reload, which keeps its tokens valid."""
    latest, turn = _latest_forms(site)
    if not forms.text_of(form, "form_id"):
        return act()
    with turn:
        return cast(T, latest.answer(str(staff.id), hash(repr(form.multi_items())), act))


@cache
def _latest_forms(site: Site) -> tuple[LatestForms[object], Lock]:
    return LatestForms(), Lock()
