"""Joining, signing in and out, and the page that shows a browser its token."""

import re
from contextlib import suppress
from threading import Condition
from urllib.parse import quote

from cachetools import cached
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from durak_ladder.errors import TokenError
from durak_ladder.names import name_key
from durak_ladder.store.people import users
from durak_ladder.web import forms
from durak_ladder.web.account.my_bots import refused, sign_in_page, signed_in, to_my_bots
from durak_ladder.web.account.registration import Registration
from durak_ladder.web.problems import explain
from durak_ladder.web.site import Site, TheSite, address_of
from durak_referee.errors import ArenaError

_PRIVATE_PAGE = re.compile(r"/(me|staff)(/[!-~]*)?")

router = APIRouter(include_in_schema=False)


@cached({}, condition=Condition())
def _registration_of(site: Site) -> Registration:
    return Registration(site.ladder.store, site.settings)


@router.post("/me/join")
def join(site: TheSite, request: Request, form: forms.UncheckedForm) -> Response:
    name, code = forms.text_of(form, "name"), forms.text_of(form, "code")
    welcome = RedirectResponse("/me/welcome", 303)
    # A second click may carry the token that the first click got, which outdates the form.
    with suppress(TokenError):
        if name_key(signed_in(site, request).name) == name_key(name):
            return welcome
    try:
        forms.require_ours(request, form)
        address, browser = address_of(request), forms.browser_of(request)
        token = _registration_of(site).join(name, code, address, browser)
    except ArenaError as error:
        return refused(site, request, "you have not joined", error, form)
    return forms.with_token(request, welcome, token)


@router.get("/me/welcome")
@router.get("/me/token")
def show_token(site: TheSite, request: Request) -> Response:
    try:
        user, token = signed_in(site, request), forms.token_of(request)
    except TokenError:
        return to_my_bots(request)
    _registration_of(site).undelivered.forget(forms.browser_of(request))
    is_new = request.url.path == "/me/welcome"
    return forms.private_page(request, "account/token.html", user=user, token=token, is_new=is_new)


def ask_to_sign_in(request: Request, error: Exception) -> Response:
    """Answers for a private page with the form to sign in, which then leads back to that page."""
    if request.method != "GET" or not isinstance(error, TokenError):
        return explain(request, error)
    back = f"{quote(request.scope['path'])}?{request.url.query}".rstrip("?")
    problem = "" if forms.token_of(request) else "this page is private: sign in to see it"
    return sign_in_page(request, error, 403, problem, {"back": back}, back.startswith("/staff"))


@router.post("/me/sign-in")
def sign_in(site: TheSite, request: Request, form: forms.UncheckedForm) -> Response:
    token, back = forms.text_of(form, "token"), forms.text_of(form, "back")
    try:
        if token != forms.token_of(request):  # A second click may be signed in already.
            forms.require_ours(request, form)
        with site.read() as db:
            user = users.authenticate(db, token or "none")
    except ArenaError as error:
        return refused(site, request, "signing in failed", error, {"back": back})
    if not _PRIVATE_PAGE.fullmatch(back):
        back = "/staff" if user.staff else "/me"
    return forms.with_token(request, RedirectResponse(back, 303), token)


@router.post("/me/sign-out")
async def sign_out(site: TheSite, request: Request) -> Response:
    # Another site's form comes without our cookies too, so this answer must not clear any.
    if not await run_in_threadpool(forms.token_of, request):
        return to_my_bots(request)
    # A page from before the latest sign-in has an outdated form, but must still sign out.
    if not forms.is_same_origin(request):
        forms.require_ours(request, await forms.read_form(request))
    _registration_of(site).undelivered.forget(forms.browser_of(request))
    return await run_in_threadpool(forms.with_token, request, to_my_bots(request), "")
