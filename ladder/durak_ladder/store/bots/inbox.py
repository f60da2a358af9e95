"""Keeps the owners' requests that have arrived but are not in the database yet.

Each request has a folder in `incoming/`, and counts from the moment that its ticket is written.
That needs no lock and no database, so neither a busy server nor a killed one loses a request.
"""

import secrets
import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from durak_ladder.store.bots.files import own_folders
from durak_ladder.store.bots.naming import Naming
from durak_ladder.store.bots.versions import Quota
from durak_ladder.store.disk import flush
from durak_ladder.store.people.history import Action
from durak_referee.errors import HostError

TICKET, PAYLOAD = "ticket.json", "upload"


class Ticket(BaseModel, frozen=True):
    """Describes an upload, choice, activation or retirement. Later releases must read it too."""

    id: str
    arrived: datetime
    owner_id: int
    owner: str
    """This was the owner's name at the time of arrival."""
    member: str
    action: Action
    bot: str
    """This is the name that the owner typed, if any."""
    quota: Quota
    """The limits at the time of arrival apply, whichever process carries the request out."""
    file_name: str = ""
    size: int = 0
    naming: Naming = Naming.DEFAULT
    note: str = ""
    form: str = ""
    """This id tells a web form that was sent twice from a second form."""


class Inbox:
    def __init__(self, root: Path) -> None:
        self.root = root

    def new_folder(self) -> Path:
        folder = self.root / secrets.token_hex(16)
        folder.mkdir()
        return folder

    def payload(self, ticket: Ticket) -> Path:
        return self.root / ticket.id / PAYLOAD

    def put(self, ticket: Ticket) -> None:
        """Writes a ticket, which then survives a crash, and after `flush` a power cut too."""
        draft = self.root / ticket.id / f"{TICKET}.new"
        draft.write_bytes(ticket.model_dump_json().encode())
        draft.rename(draft.with_name(TICKET))

    def flush(self, ticket: Ticket) -> None:
        folder = self.root / ticket.id
        for path in (folder / PAYLOAD, folder / TICKET, folder, self.root):
            with suppress(FileNotFoundError):  # It may be no upload, or be carried out already.
                flush(path)

    def remove(self, ticket: Ticket) -> None:
        """Deletes a request. The ticket goes first and for good, or it could undo a later one."""
        folder = self.root / ticket.id
        (folder / TICKET).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            flush(folder)
        shutil.rmtree(folder, ignore_errors=True)

    def waiting(self) -> list[Ticket]:
        """Returns the tickets in the order of their arrival."""
        tickets = filter(None, map(_ticket_in, own_folders(self.root)))
        return sorted(tickets, key=lambda ticket: ticket.arrived)

    def copy_to(self, other: "Inbox") -> None:
        """Call this inside a write, so that a request which leaves meanwhile is already stored."""
        for ticket in self.waiting():
            (other.root / ticket.id).mkdir()
            with suppress(FileNotFoundError):
                if ticket.action is Action.UPLOADED:
                    shutil.copyfile(self.payload(ticket), other.payload(ticket))
                other.put(ticket)

    def clear_unfinished(self) -> None:
        """Deletes the requests that never arrived whole. Call it only while no server runs."""
        for folder in own_folders(self.root):
            if not _ticket_in(folder):
                shutil.rmtree(folder, ignore_errors=True)


def _ticket_in(folder: Path) -> Ticket | None:
    try:
        # A power cut can leave the file empty, but only before the owner was told that it is safe.
        text = (folder / TICKET).read_bytes()
        return Ticket.model_validate_json(text) if text else None
    except FileNotFoundError:
        return None
    except ValidationError:
        raise HostError(f"{folder / TICKET} is damaged: move its folder elsewhere") from None
