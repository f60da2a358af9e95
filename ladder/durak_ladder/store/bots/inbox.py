"""Owners' requests that have arrived, and that the database does not hold yet.

Each has a folder in `incoming/`. It counts from the moment that its ticket is written, which needs
no lock and no database, so neither a busy server nor a killed one loses it.
"""

import re
import secrets
import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from durak_ladder.store.bots.upload_names import Naming
from durak_ladder.store.bots.versions import Quota
from durak_ladder.store.folders import flush
from durak_ladder.store.people.history import Action
from durak_referee.errors import HostError

TICKET, PAYLOAD = "ticket.json", "upload"
# --data may name a folder in which somebody keeps an `incoming` of their own.
_OURS = re.compile(r"[0-9a-f]{32}")


class Ticket(BaseModel, frozen=True):
    """An upload, or a choice, activation or retirement. It is stored, so later versions read it."""

    id: str
    arrived: datetime
    owner: str
    member: str
    action: Action
    bot: str
    """The name that the owner typed, if any."""
    quota: Quota
    """The limits at its arrival, which hold whichever process carries it out."""
    file_name: str = ""
    size: int = 0
    naming: Naming = Naming.DEFAULT
    form: str = ""
    """Tells a web form that was sent twice from a second form."""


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
        """From here on it outlives the process, and after `flush` a power cut too."""
        draft = self.root / ticket.id / f"{TICKET}.new"
        draft.write_bytes(ticket.model_dump_json().encode())
        draft.rename(draft.with_name(TICKET))

    def flush(self, ticket: Ticket) -> None:
        folder = self.root / ticket.id
        for path in (folder / PAYLOAD, folder / TICKET, folder, self.root):
            with suppress(FileNotFoundError):  # it is no upload, or has been carried out already
                flush(path)

    def remove(self, ticket: Ticket) -> None:
        """Its ticket goes first and for good, as it must not be carried out after a later one."""
        folder = self.root / ticket.id
        (folder / TICKET).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            flush(folder)
        shutil.rmtree(folder, ignore_errors=True)

    def waiting(self) -> list[Ticket]:
        """In the order of their arrival."""
        tickets = filter(None, map(_ticket_in, self._folders()))
        return sorted(tickets, key=lambda ticket: ticket.arrived)

    def copy_to(self, other: "Inbox") -> None:
        """Call it inside a write, so that whatever leaves meanwhile is in the database."""
        for ticket in self.waiting():
            (other.root / ticket.id).mkdir()
            with suppress(FileNotFoundError):
                if ticket.action is Action.UPLOADED:
                    shutil.copyfile(self.payload(ticket), other.payload(ticket))
                other.put(ticket)

    def clear_unfinished(self) -> None:
        """Deletes what never arrived whole. Call it only while no server is running."""
        for folder in self._folders():
            if not _ticket_in(folder):
                shutil.rmtree(folder, ignore_errors=True)

    def _folders(self) -> list[Path]:
        return [p for p in self.root.iterdir() if _OURS.fullmatch(p.name) and p.is_dir()]


def _ticket_in(folder: Path) -> Ticket | None:
    try:
        # A power cut can leave it empty, but only before anybody was told that it is safe.
        text = (folder / TICKET).read_bytes()
        return Ticket.model_validate_json(text) if text else None
    except FileNotFoundError:
        return None
    except ValidationError:
        raise HostError(f"{folder / TICKET} is damaged: move its folder elsewhere") from None
