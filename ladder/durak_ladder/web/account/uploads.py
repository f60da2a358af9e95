"""Receives the upload form, and hands its file to the intake."""

import os

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from python_multipart import create_form_parser
from python_multipart.multipart import Field, File
from starlette.datastructures import FormData

from durak_ladder.arena.uploads.arrival import Arrival
from durak_ladder.arena.uploads.intake import Intake
from durak_ladder.store.bots.inbox import PAYLOAD
from durak_ladder.store.bots.naming import Naming
from durak_ladder.store.bots.versions import label_of
from durak_ladder.store.db.database import host_errors
from durak_ladder.web import forms
from durak_ladder.web.account.my_bots import refused, signed_in, to_my_bots
from durak_ladder.web.site import TheSite
from durak_referee.errors import ArenaError, BotError

router = APIRouter(include_in_schema=False)


@router.post("/me/upload")
async def upload(site: TheSite, request: Request) -> Response:
    least_size = max(0, forms.declared_size(request) - forms.SMALL_FORM)
    connection = request.state.connection
    # For a refusal that comes before the form is read, account.js puts its fields in the address.
    form = FormData(request.query_params)
    try:
        user = await run_in_threadpool(signed_in, site, request)
        with connection.uploading():
            async with site.intake.admitting(user, least_size, connection) as arrival:
                form, file_name, size = await receive(request, arrival, site.intake)
                forms.require_ours(request, form)
                if not file_name:
                    raise BotError("there was no file: choose the bot's file or archive first")
                name = forms.text_of(form, "name") or forms.text_of(form, "bot")
                naming = Naming.EXACT if name else Naming.NEW if "bot" in form else Naming.DEFAULT
                more, _, version, known = await site.intake.upload(
                    arrival, file_name, size, name, naming, forms.text_of(form, "form_id")
                )
    except ArenaError as error:
        return await run_in_threadpool(refused, site, request, "nothing was uploaded", error, form)
    assert version
    label = label_of(version)
    done = f"These files are {label} already." if known else f"Uploaded {label}."
    return to_my_bots(request, f"{done} {more}".strip())


async def receive(request: Request, arrival: Arrival, intake: Intake) -> tuple[FormData, str, int]:
    """Returns the form's fields, and its file's name and size.

    The file goes straight into the inbox. Starlette would keep it elsewhere until it is whole.
    """
    fields: dict[str, str] = {}
    files: list[File] = []

    def on_field(field: Field) -> None:
        fields[_text(field.field_name)] = _text(field.value)

    def on_file(file: File) -> None:
        file.close()
        if files or file.field_name != b"file":
            raise ValueError('it may hold one file, called "file"')
        files.append(file)
        if file.actual_file_name:  # An empty file never reaches the disk.
            os.rename(file.actual_file_name, arrival.folder / PAYLOAD)

    config = {
        "UPLOAD_DIR": str(arrival.folder),
        "UPLOAD_DELETE_TMP": False,
        "MAX_MEMORY_FILE_SIZE": 0,
        "MAX_FIELDS": 8,
        "MAX_FIELD_SIZE": forms.SMALL_FORM,
    }
    kind = {"Content-Type": request.headers.get("content-type", "").encode("latin-1")}
    try:
        parser = create_form_parser(kind, on_field, on_file, config)
        pieces = request.stream()
        while piece := await arrival.wait_for(anext(pieces)):
            arrival.progress(len(piece))
            request.state.connection.renew()
            with host_errors():
                intake.require_free(arrival)
                parser.write(piece)
        parser.finalize()
    except ValueError as error:  # The parser's own errors are ValueErrors too.
        raise ArenaError(f"the form is damaged ({error}): reload its page, and try again") from None
    name, size = (_text(files[0].file_name), files[0].size) if files else ("", 0)
    return FormData(fields), name, size


def _text(data: bytes | None) -> str:
    return (data or b"").decode(errors="replace")
