"""The page My bots and its buttons. Every form of an author leads back to this page."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from urllib.parse import quote, unquote

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from durak_ladder.arena.uploads import notices
from durak_ladder.errors import DisabledError, KeptError, NotFoundError, RetiredError, TokenError
from durak_ladder.store.bots import read_bots, versions
from durak_ladder.store.db.schema import now
from durak_ladder.store.matches import challenges
from durak_ladder.store.people import users
from durak_ladder.store.people.history import Action
from durak_ladder.store.people.users import User
from durak_ladder.web import forms
from durak_ladder.web.problems import status_of, words_for_page
from durak_ladder.web.site import PageNumber, Site, TheSite
from durak_referee.errors import ArenaError

VERSIONS_SHOWN = 20
NOTICE_COOKIE = "durak_notice"
_KEPT_FIELDS = ("name", "code", "bot", "back")

router = APIRouter(include_in_schema=False)


def signed_in(site: Site, request: Request) -> User:
    if not (token := forms.token_of(request)):
        raise TokenError("you are not signed in: sign in under My bots, and try again")
    try:
        with site.read() as db:
            return users.authenticate(db, token)
    except DisabledError:
        raise
    except TokenError:
        raise TokenError(
            "the token that you signed in with no longer works, as the organiser has replaced or "
            "withdrawn it: ask them for a new one, and sign in with that. Your bots are kept"
        ) from None


def to_my_bots(request: Request, notice: str = "") -> Response:
    """Answers a form that worked. It redirects, so that a reload does not send the form again."""
    response = RedirectResponse("/me", 303)
    if notice:
        forms.set_cookie(request, response, NOTICE_COOKIE, quote(notice, safe=""))
    return response


def refused(
    site: Site, request: Request, lead: str, error: ArenaError, sent: Mapping[str, object]
) -> Response:
    """Answers a form that failed, and keeps what was typed into it unless that is a token.

    The page capitalises `lead` and puts it first, so the error may start with a user's own name.
    """
    if isinstance(error, KeptError):
        return to_my_bots(request, f"{error.on_site[0].upper()}{error.on_site[1:]}.")
    typed = {
        field: text
        for field in _KEPT_FIELDS
        if isinstance(text := sent.get(field), str) and users.TOKEN_PREFIX not in text
    }
    problem = f"{lead} — {words_for_page(error)}"
    return _page(site, request, status=status_of(error), problem=problem, typed=typed)


@router.get("/me")
def my_bots(site: TheSite, request: Request, page: PageNumber = 1) -> Response:
    # A page that refreshes itself sends its number. It must not use up a notice for another tab.
    notice = "" if "page" in request.query_params else forms.cookie_of(request, NOTICE_COOKIE)
    response = _page(site, request, page, notice=unquote(notice))
    if notice:
        forms.set_cookie(request, response, NOTICE_COOKIE, "")
    return response


def sign_in_page(
    request: Request,
    error: TokenError,
    status: int,
    problem: str = "",
    typed: Mapping[str, str] = {},
    for_staff: bool = False,
) -> Response:
    is_shut_out = bool(forms.token_of(request))
    told = {"problem": problem or words_for_page(error) * is_shut_out, "typed": typed}
    who = {"is_shut_out": is_shut_out, "for_staff": for_staff}
    return forms.private_page(request, "account/sign_in.html", status, **who, **told)


def _page(
    site: Site,
    request: Request,
    page: int = 1,
    status: int = 200,
    problem: str = "",
    notice: str = "",
    typed: Mapping[str, str] = {},
) -> Response:
    try:
        user = signed_in(site, request)
    except TokenError as error:
        return sign_in_page(request, error, status, problem, typed)
    told = {"problem": problem, "notice": notice, "typed": typed}
    waiting, zone = site.intake.waiting_of(user), site.ladder.zone
    with site.read() as db:
        values = {
            "user": user,
            "form_id": secrets.token_hex(8),  # It tells a form sent twice from a second form.
            "entry": notices.entry_of(db, user, zone),
            "waiting": waiting,
            "pending": "" if problem else notices.pending(db, user, waiting, zone),
            "is_open": not site.ladder.is_late(user, now()),
            "is_contest": notices.is_contest(db, user, site.settings.closes_at),
            "challenges": challenges.of(db, user),
            "bots": versions.bots_of(db, user),
            "outlook": notices.outlook_of(db, user),
            **versions_page(db, user, page),
        }
    return forms.private_page(request, "account/my_bots.html", status, **told, **values)


def versions_page(db: sa.Connection, owner: User, page: int) -> dict[str, object]:
    """Returns a template's `versions`, as their owner sees them, and the `page` for its pager."""
    skip = (page - 1) * VERSIONS_SHOWN
    owned = read_bots.versions_owned_by(db, owner, skip, VERSIONS_SHOWN + 1)
    if page > 1 and not owned:
        raise NotFoundError(f"your list of versions has no page {page}")
    return {
        "versions": read_bots.describe(db, owned[:VERSIONS_SHOWN], owner),
        "page": {"number": page, "last": page + (len(owned) > VERSIONS_SHOWN)},
    }


@router.post("/me/change")
async def change(site: TheSite, request: Request, form: forms.UncheckedForm) -> Response:
    arrived = request.state.connection.last_heard()
    try:
        user = await run_in_threadpool(signed_in, site, request)
        forms.require_ours(request, form)
        return to_my_bots(request, await _change(site, user, form, arrived))
    except ArenaError as error:
        return await run_in_threadpool(refused, site, request, "nothing was changed", error, {})


async def _change(site: Site, user: User, form: FormData, at: datetime) -> str:
    """Does what a button asks for. A second click changes nothing.

    The notice that this returns stays on the page, so it tells only what was done. What is to come
    is in the part of the page that refreshes itself.
    """
    if "choose" in form:
        await site.intake.change(user, Action.CHOSE, bot := forms.text_of(form, "choose"), at)
        return f"You chose {bot or 'whichever version is your newest'} for the final."
    if bot := forms.text_of(form, "retire"):
        with suppress(RetiredError):
            await site.intake.change(user, Action.RETIRED, bot, at)
        return f"{bot} is retired."
    receipt = await site.intake.change(user, Action.ACTIVATED, forms.text_of(form, "activate"), at)
    assert receipt.version
    return f"You activated {versions.label_of(receipt.version)}."
