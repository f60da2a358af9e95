"""The staff's first page: the status, all teams, and the forms that concern no single team."""

from collections import defaultdict
from typing import Any

from fastapi import APIRouter, Request, Response

from durak_ladder.contest.final.grading import grades_csv
from durak_ladder.contest.final.results import read_results
from durak_ladder.contest.spreadsheets import as_file
from durak_ladder.contest.status import status_of
from durak_ladder.errors import NotFoundError, TokenError
from durak_ladder.names import name_key
from durak_ladder.store.bots import entry_choice
from durak_ladder.store.people import history, members, users
from durak_ladder.store.people.history import Action
from durak_ladder.web import forms, problems
from durak_ladder.web.account.my_bots import sign_in_page
from durak_ladder.web.site import Site, TheSite
from durak_ladder.web.staff.access import (
    Staff,
    once,
    redirect,
    require_staff,
    staff_page,
    staff_router,
)
from durak_referee.errors import ArenaError

CHANGES_SHOWN = 20

door, router = APIRouter(include_in_schema=False), staff_router()


@door.get("/staff")
def overview(site: TheSite, request: Request) -> Response:
    try:
        require_staff(site, request)
    except TokenError as error:
        return sign_in_page(request, error, 403 if forms.token_of(request) else 200, for_staff=True)
    return _page(site, request)


def _page(site: Site, request: Request, status: int = 200, **told: Any) -> Response:
    people = defaultdict(list)
    with site.read() as db:
        for member in members.list_members(db):
            people[member.user_id].append(member.name)
        told["accounts"], told["entries"] = users.list_users(db), entry_choice.entries(db)
        told["changes"] = history.latest(db, list(Action), CHANGES_SHOWN)
    state = status_of(site.ladder, site.settings)
    return staff_page(request, "overview.html", status, state=state, people=people, **told)


def _refused(site: Site, request: Request, error: ArenaError, typed: object) -> Response:
    told = {"problem": problems.words_for_page(error), "typed": typed}
    return _page(site, request, problems.status_of(error), **told)


@router.post("/token")
def replace_token(
    site: TheSite, request: Request, staff: Staff, form: forms.CheckedForm
) -> Response:
    who, member_id = forms.text_of(form, "who"), forms.id_in(form, "member")

    def replace() -> tuple[str, history.Change]:
        with site.ladder.store.write() as db:
            if member_id:
                token = members.replace_token(db, members.member_of(db, member_id), staff.name)
            else:
                token = members.replace_token_of(db, who, staff.name)
            return token, history.latest(db, [Action.REPLACED_TOKEN], 1)[0]

    try:
        token, change = once(site, staff, form, replace)
    except ArenaError as error:
        return _refused(site, request, error, form)
    return staff_page(request, "token.html", token=token, change=change)


@router.post("/void")
def void(site: TheSite, request: Request, staff: Staff, form: forms.CheckedForm) -> Response:
    number, reason = forms.id_in(form, "match"), forms.text_of(form, "reason")
    try:
        if not number:
            raise NotFoundError("that is no match's number: see Matches")
        once(site, staff, form, lambda: site.ladder.void(number, reason, staff.name))
    except ArenaError as error:
        return _refused(site, request, error, form)
    return redirect(request, "/staff", f"Match {number} is void, and the ratings are refitted.")


@router.get("/grades")
def grades(site: TheSite, name: str = "") -> Response:
    with site.read() as db:
        text = grades_csv(db, read_results(db, name_key(name)))
    headers = forms.download_headers(f"grades-{name}.csv" if name else "grades.csv")
    return Response(as_file(text), media_type="text/csv", headers=headers)
