"""Imports a roster in two steps. The preview carries the file, so the server keeps nothing."""

from base64 import b64decode, b64encode
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request, Response
from starlette.datastructures import FormData, UploadFile

from durak_ladder.contest.final.plan import sha256
from durak_ladder.contest.roster import importing
from durak_ladder.contest.roster.columns import Picks, columns_of
from durak_ladder.contest.roster.enrolment import Enrolment
from durak_ladder.contest.roster.reading import Roster, open_sheet, read_roster
from durak_ladder.contest.roster.tables import MAX_BYTES
from durak_ladder.contest.spreadsheets import as_csv, as_file
from durak_ladder.web import forms, problems
from durak_ladder.web.site import Site, TheSite
from durak_ladder.web.staff.access import Staff, once, staff_page, staff_router
from durak_referee.config_files import shortened
from durak_referee.errors import ArenaError

_LARGEST_FORM = MAX_BYTES * 4 // 3 + forms.SMALL_FORM  # Base64 makes a file a third longer.

router = staff_router()


async def _read(request: Request) -> AsyncIterator[FormData]:
    if forms.declared_size(request) > _LARGEST_FORM:
        raise HTTPException(413, f"a roster may have up to {MAX_BYTES // 10**6} MB")
    async with request.form(max_files=1, max_fields=16, max_part_size=_LARGEST_FORM) as form:
        forms.require_ours(request, form)
        yield form


@router.post("/roster")
def roster(
    site: TheSite, request: Request, staff: Staff, form: Annotated[FormData, Depends(_read)]
) -> Response:
    file, data = _file_in(form)
    names = [pick for field in ("name", "last") if (pick := forms.text_of(form, field))]
    picks = Picks(forms.text_of(form, "team"), names, forms.text_of(form, "email"))
    encoding = forms.text_of(form, "encoding")
    shown: dict[str, Any] = {"file": file, "data": b64encode(data).decode(), "encoding": encoding}
    try:
        shown["sheet"] = sheet = open_sheet(file, data, Picks(), encoding)
        shown["columns"] = columns_of(sheet, picks)
        shown["roster"] = found = read_roster(sheet, picks)
        # The button imports only what was previewed, whatever has happened to the menus since.
        seen = shown["seen"] = sha256(repr(found.students))
        if forms.text_of(form, "import") == seen:
            return _import(site, request, staff, form, found)
        shown["preview"] = importing.preview(site.ladder.store, found)
    except ArenaError as error:
        shown |= {"status": problems.status_of(error), "problem": problems.words_for_page(error)}
    return staff_page(request, "roster.html", **shown)


def _file_in(form: FormData) -> tuple[str, bytes]:
    if isinstance(upload := form.get("roster"), UploadFile):
        return shortened(upload.filename or "the roster"), upload.file.read()
    try:
        return shortened(forms.text_of(form, "file")), b64decode(forms.text_of(form, "data"))
    except ValueError:
        raise ArenaError("the form is damaged: choose the roster again") from None


def _import(site: Site, request: Request, staff: Staff, form: FormData, found: Roster) -> Response:
    def act() -> tuple[Enrolment, Path | None]:
        store, may_move = site.ladder.store, "move" in form
        return importing.import_roster(store, found, lambda _: None, None, may_move, staff.name)

    done, saved = once(site, staff, form, act)
    tokens = b64encode(as_file(as_csv(importing.TOKEN_COLUMNS, done.tokens))).decode()
    return staff_page(request, "imported.html", done=done, saved=saved, tokens=tokens)
