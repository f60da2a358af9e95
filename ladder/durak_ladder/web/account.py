"""An author's own pages: signing in, uploading, and reading logs."""

import shutil
import tempfile
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.datastructures import UploadFile
from starlette.types import Message

from durak_ladder.arena.arrival import Arrival
from durak_ladder.errors import DeniedError, NotFoundError, TokenError
from durak_ladder.network.door import Link
from durak_ladder.store import choices, logs, read_bots, read_details, read_matches, users
from durak_ladder.store.schema import MAX_ID
from durak_ladder.store.users import User
from durak_ladder.web import forms
from durak_ladder.web.problems import status_of, words_for_page
from durak_ladder.web.site import PageNumber, Site, TheSite
from durak_referee.errors import ArenaError, BotError, HostError

VERSIONS_SHOWN = 20
CHUNK = 1 << 20

router = APIRouter(include_in_schema=False)


def _user(site: Site, token: str) -> User:
    if not token:
        raise TokenError("this page is for the bot's owner: sign in under My bots")
    with site.read() as db:
        return users.authenticate(db, token)


def _home(site: Site, request: Request, error: ArenaError | None = None, page: int = 1) -> Response:
    status, problem = (status_of(error), words_for_page(error)) if error else (200, "")
    with suppress(TokenError):
        user = _user(site, forms.token_of(request))
        with site.read() as db:
            skip = (page - 1) * VERSIONS_SHOWN
            owned = read_details.versions_owned_by(db, user, skip, VERSIONS_SHOWN + 1)
            versions = read_bots.describe(db, owned[:VERSIONS_SHOWN], user)
            entry, chosen = choices.labels_of(db, user.id)
        if page > 1 and not owned:
            raise NotFoundError(f"your list of versions has no page {page}")
        pages = {"number": page, "last": page + (len(owned) > VERSIONS_SHOWN)}
        values = {"user": user, "versions": versions, "page": pages, "problem": problem}
        is_contest = bool(site.settings.closes_at or user.member or chosen) and not user.reference
        contest = {"entry": entry, "chosen": chosen, "is_contest": is_contest}
        return forms.private_page(request, "my_bots.html", status, **values, **contest)
    invites = bool(site.settings.invite_code)
    return forms.private_page(request, "sign_in.html", status, invites=invites, problem=problem)


def _go_home(request: Request, token: str | None = None) -> Response:
    response = RedirectResponse("/me", 303)
    if token is not None:
        forms.set_cookie(request, response, forms.TOKEN_COOKIE, token)
    return response


@router.get("/me")
def home(site: TheSite, request: Request, page: PageNumber = 1) -> Response:
    return _home(site, request, page=page)


@router.post("/me/sign-in")
async def sign_in(site: TheSite, request: Request) -> Response:
    async with forms.posted(request) as form:
        token = forms.text_of(form, "token")
    try:
        await run_in_threadpool(_user, site, token or "none")
    except TokenError as error:
        return await run_in_threadpool(_home, site, request, error)
    return _go_home(request, token)


@router.post("/me/sign-out")
async def sign_out(request: Request) -> Response:
    async with forms.posted(request):
        return _go_home(request, token="")


@router.post("/me/join")
async def join(site: TheSite, request: Request) -> Response:
    async with forms.posted(request) as form:
        name, code = forms.text_of(form, "name"), forms.text_of(form, "code")

    def add_user() -> Response:
        try:
            site.joins.count(request.client.host if request.client else "")
            expected = site.settings.invite_code.strip().casefold()
            if not expected or not forms.same_secret(code.casefold(), expected):
                raise DeniedError("that is not the invite code: ask the organiser for it")
            with site.ladder.store.write() as db:
                token = users.add_user(db, name, by=name)
        except ArenaError as error:
            return _home(site, request, error)
        response = forms.private_page(request, "joined.html", name=name, token=token)
        forms.set_cookie(request, response, forms.TOKEN_COOKIE, token)
        return response

    return await run_in_threadpool(add_user)


@router.post("/me/upload")
async def upload(site: TheSite, request: Request) -> Response:
    size = max(0, forms.declared_size(request) - forms.SMALL_FORM)
    try:
        user = await run_in_threadpool(_user, site, forms.token_of(request))
        with request.state.link.uploading():
            async with site.intake.admitting(user, size) as arrival:
                file_name, name = await _receive(site, _paced(request, arrival), arrival)
                await site.intake.accept(arrival, file_name, name, arrival.written)
    except ArenaError as error:
        return await run_in_threadpool(_home, site, request, error)
    return _go_home(request)


async def _receive(site: Site, request: Request, arrival: Arrival) -> tuple[str, str]:
    """Returns the names of the file and the bot."""
    async with forms.posted(request, with_file=True) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile) or not file.filename:
            raise BotError("choose the bot's file or archive first")
        while chunk := await file.read(CHUNK):
            await site.intake.write(arrival, chunk)
        return file.filename, forms.text_of(form, "name")


def _paced(request: Request, arrival: Arrival) -> Request:
    link: Link = request.state.link

    async def receive() -> Message:
        # Starlette keeps a form's file there until all of it has come.
        if shutil.disk_usage(tempfile.gettempdir()).free < 2 * arrival.size:
            raise HostError("the website has no room for this upload just now: use `durak submit`")
        message = await arrival.wait_for(request.receive())
        arrival.progress(len(message.get("body", b"")))
        link.renew()
        return message

    return Request(request.scope, receive)


@router.post("/me/change")
async def change(site: TheSite, request: Request) -> Response:
    async with forms.posted(request) as form:
        retired, activated = forms.text_of(form, "retire"), forms.text_of(form, "activate")
        chosen = forms.text_of(form, "choose") if "choose" in form else None

    def apply() -> Response:
        try:
            user = _user(site, forms.token_of(request))
            if chosen is not None:
                site.ladder.choose(user, chosen)
            elif retired:
                site.ladder.retire(user, retired)
            else:
                site.ladder.activate(user, activated, site.settings.bots_per_owner)
        except ArenaError as error:
            return _home(site, request, error)
        return _go_home(request)

    return await run_in_threadpool(apply)


@router.get("/me/logs/{bot}")
def log(
    site: TheSite, request: Request, bot: str, match: Annotated[int, Query(ge=0, le=MAX_ID)] = 0
) -> Response:
    user = _user(site, forms.token_of(request))
    with site.read() as db:
        text = logs.log_of(db, user, bot, match, qualifying=not match)
        played = [found for found in read_matches.list_matches(db, bot, 0, 20) if found.finished]
    return forms.private_page(request, "log.html", bot=bot, text=text, shown=match, matches=played)
