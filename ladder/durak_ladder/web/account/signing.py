"""Joining, signing in and out, and the page that shows a browser its token."""

from contextlib import suppress
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from durak_ladder.errors import TokenError
from durak_ladder.names import name_key
from durak_ladder.store.people import users
from durak_ladder.web import forms
from durak_ladder.web.account.joins import Applicant, Joins
from durak_ladder.web.account.my_bots import go_home, refused, signed_in
from durak_ladder.web.site import Site, TheSite, address_of
from durak_referee.errors import ArenaError

router = APIRouter()


@cache
def _joins_of(site: Site) -> Joins:
    return Joins(site.ladder.store, site.settings.invite_code)


async def _joins(site: TheSite) -> Joins:
    return _joins_of(site)  # on the event loop, so that two requests cannot make one each


TheJoins = Annotated[Joins, Depends(_joins)]


@router.post("/me/join")
async def join(site: TheSite, joins: TheJoins, request: Request) -> Response:
    def add_user(form: FormData) -> Response:
        name, code, once = (forms.text_of(form, field) for field in ("name", "code", "once"))
        welcome = RedirectResponse("/me/welcome", 303)
        with suppress(TokenError):  # a second click may come after the first one's cookie
            if name_key(signed_in(site, request).name) == name_key(name):
                return welcome
        try:
            forms.require_ours(request, form)
            address, visitor = address_of(request), forms.cookie_of(request, forms.VISITOR_COOKIE)
            token = joins.join(Applicant(name, code, address, visitor, once))
        except ArenaError as error:
            return refused(site, request, "you have not joined", error, form)
        return _holding(token, request, welcome)

    async with forms.received(request) as form:
        return await run_in_threadpool(add_user, form)


@router.get("/me/welcome")
@router.get("/me/token")
def show_token(site: TheSite, joins: TheJoins, request: Request) -> Response:
    try:
        user, token = signed_in(site, request), forms.token_of(request)
    except TokenError:
        return go_home(request)
    joins.note_delivery(token)
    is_new = request.url.path == "/me/welcome"
    return forms.private_page(request, "token.html", user=user, token=token, is_new=is_new)


@router.post("/me/sign-in")
async def sign_in(site: TheSite, request: Request) -> Response:
    def check(form: FormData) -> Response:
        token = forms.text_of(form, "token")
        try:
            if token != forms.token_of(request):  # as above
                forms.require_ours(request, form)
            with site.read() as db:
                users.authenticate(db, token or "none")
        except ArenaError as error:
            return refused(site, request, "signing in failed", error, {})
        return _holding(token, request, go_home(request))

    async with forms.received(request) as form:
        return await run_in_threadpool(check, form)


@router.post("/me/sign-out")
async def sign_out(joins: TheJoins, request: Request) -> Response:
    # Another site's form comes without our cookies too, so this answer must not clear any.
    if not await run_in_threadpool(forms.token_of, request):
        return go_home(request)
    await forms.require_ours_of_any_age(request)
    await run_in_threadpool(joins.forget, forms.cookie_of(request, forms.VISITOR_COOKIE))
    return await run_in_threadpool(_holding, "", request, go_home(request))


def _holding(token: str, request: Request, response: Response) -> Response:
    forms.set_token(request, response, token)
    return response
