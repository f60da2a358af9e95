"""A team's page for the staff, its forms, and the downloads of its files."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask
from starlette.datastructures import FormData

from durak_ladder.arena.uploads import notices
from durak_ladder.contest.extensions import extend
from durak_ladder.errors import LadderError
from durak_ladder.store.people import history, members, users
from durak_ladder.web import forms, problems
from durak_ladder.web.account.my_bots import versions_page
from durak_ladder.web.site import Id, PageNumber, Site, TheSite, paged
from durak_ladder.web.staff.access import Staff, once, redirect, staff_page, staff_router
from durak_protocol.metadata import CHUNK
from durak_referee.errors import ArenaError

CHANGES_SHOWN = 50

router = staff_router()


@router.get("/teams/{team_id}")
def team(
    site: TheSite, request: Request, team_id: Id, page: PageNumber = 1, changes: PageNumber = 1
) -> Response:
    return _page(site, request, team_id, page, changes)


def _page(
    site: Site, request: Request, team_id: int, page: int = 1, changes: int = 1, **told: Any
) -> Response:
    with site.read() as db:
        account, teams = users.account_of(db, team_id), members.teams_without_own_token(db)
        owner = account.as_user()
        told |= {
            "team": account,
            "is_team": team_id in teams,
            "members": members.members_of(db, account.name),
            "others": [t.name for t in users.list_users(db) if t.id in teams and t.id != team_id],
            "entry": notices.entry_of(db, owner, site.ladder.zone),
            "until": site.ladder.deadline_of(account),
            **versions_page(db, owner, page),
            "changes": paged(history.of_team(db, team_id)[::-1], changes, CHANGES_SHOWN),
        }
    return staff_page(request, "team.html", **told)


@router.post("/teams/{team_id}")
def change(
    site: TheSite, request: Request, staff: Staff, team_id: Id, form: forms.CheckedForm
) -> Response:
    try:
        done = once(site, staff, form, lambda: _change(site, team_id, form, staff.name))
    except ArenaError as error:
        told = {"status": problems.status_of(error), "problem": problems.words_for_page(error)}
        return _page(site, request, team_id, 1, 1, typed=form, **told)
    return redirect(request, f"/staff/teams/{team_id}", done)


def _change(site: Site, team_id: int, form: FormData, by: str) -> str:
    with site.read() as db:
        name = users.account_of(db, team_id).name
    if "withdraw" in form:
        return extend(site.ladder, name, None, by)
    if "until" in form:
        return extend(site.ladder, name, _time_in(site, forms.text_of(form, "until")), by)
    with site.ladder.store.write() as db:
        if "name" in form:
            return users.rename(db, name, forms.text_of(form, "name"), by)
        member = members.member_of(db, forms.id_in(form, "member"))
        return members.move(db, member, forms.text_of(form, "to"), by)


def _time_in(site: Site, text: str) -> datetime:
    """A browser's field has no offset, so its label names that of the deadline."""
    with suppress(ValueError):
        time = datetime.fromisoformat(text)
        return time.replace(tzinfo=time.tzinfo or site.ladder.zone)
    raise LadderError("that is no date and time: write it as 2027-03-03 23:59")


@router.get("/files/{bot}")
def files(site: TheSite, staff: Staff, bot: str) -> Response:
    label, file = site.ladder.zipped(staff, bot, site.settings.keep_free_mb)
    pieces, headers = iter(lambda: file.read(CHUNK), b""), forms.download_headers(f"{label}.zip")
    closed = BackgroundTask(file.close)
    return StreamingResponse(pieces, 200, headers, "application/zip", closed)
