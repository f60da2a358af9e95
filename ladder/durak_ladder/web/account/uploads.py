"""The upload form."""

import asyncio
import hashlib
import shutil
import tempfile
from collections.abc import Awaitable, Callable, Hashable
from functools import cache

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.types import Message

from durak_ladder.arena.arrival import Arrival
from durak_ladder.arena.intake import Receipt
from durak_ladder.errors import UnavailableError
from durak_ladder.network.door import Link
from durak_ladder.store.upload_names import Naming
from durak_ladder.store.versions import label_of
from durak_ladder.web import forms
from durak_ladder.web.account.my_bots import go_home, refused, signed_in
from durak_ladder.web.site import Site, TheSite
from durak_referee.errors import ArenaError, BotError

CHUNK = 1 << 20

router = APIRouter()


class _LatestUploads:
    """Each owner's, so that a form which comes twice counts once and gets one answer."""

    def __init__(self) -> None:
        self._latest: dict[int, tuple[Hashable, asyncio.Future[Receipt]]] = {}

    async def once(
        self, owner: int, sent: Hashable, accept: Callable[[], Awaitable[Receipt]]
    ) -> Receipt:
        earlier, receipt = self._latest.get(owner, (None, None))
        if not receipt or earlier != sent or (receipt.done() and receipt.exception()):
            receipt = asyncio.ensure_future(accept())
            self._latest[owner] = sent, receipt
        return await receipt


@cache
def _latest_uploads(site: Site) -> _LatestUploads:
    return _LatestUploads()


@router.post("/me/upload")
async def upload(site: TheSite, request: Request) -> Response:
    size = max(0, forms.declared_size(request) - forms.SMALL_FORM)
    # For a refusal that comes before the form is read, account.js puts its fields in the address.
    sent: dict[str, object] = dict(request.query_params)
    try:
        user = await run_in_threadpool(signed_in, site, request)
        with request.state.link.uploading():
            async with (
                site.intake.admitting(user, size) as arrival,
                forms.received(_paced(request, arrival), with_file=True) as form,
            ):
                sent = dict(form)
                forms.require_ours(request, form)
                receipt = await _accept(site, arrival, form)
    except ArenaError as error:
        return await run_in_threadpool(refused, site, request, "nothing was uploaded", error, sent)
    label = label_of(receipt.version)
    done = f"These files are {label} already." if receipt.known else f"Uploaded {label}."
    return go_home(request, f"{done} {receipt.notice}".strip())


async def _accept(site: Site, arrival: Arrival, form: FormData) -> Receipt:
    file, contents = form.get("file"), hashlib.sha256()
    if not isinstance(file, UploadFile) or not (file_name := file.filename):
        raise BotError("there was no file: choose the bot's file or archive first")
    while chunk := await file.read(CHUNK):
        contents.update(chunk)
        await site.intake.write(arrival, chunk)
    await file.close()
    name = forms.text_of(form, "name") or forms.text_of(form, "bot")
    naming = Naming.EXACT if name else Naming.NEW if "bot" in form else Naming.DEFAULT

    def accept() -> Awaitable[Receipt]:
        return site.intake.accept(arrival, file_name, name, arrival.written, naming)

    if not (once := forms.text_of(form, "once")):
        return await accept()
    sent = once, file_name, name, naming, contents.digest()
    return await _latest_uploads(site).once(arrival.user.id, sent, accept)


def _paced(request: Request, arrival: Arrival) -> Request:
    link: Link = request.state.link

    async def receive() -> Message:
        # Starlette keeps a form's file there until all of it has come.
        if shutil.disk_usage(tempfile.gettempdir()).free < 2 * arrival.size:
            raise UnavailableError(
                "the website has no room for it just now: try again later, or from a terminal"
            )
        message = await arrival.wait_for(request.receive())
        arrival.progress(len(message.get("body", b"")))
        link.renew()
        return message

    return Request(request.scope, receive)
