"""Imports a roster in one transaction, and saves the new tokens so that none can get lost."""

import os
from collections.abc import Callable
from itertools import count
from pathlib import Path

from durak_ladder.contest.roster.enrolment import Enrolment, enrol
from durak_ladder.contest.roster.reading import Roster
from durak_ladder.contest.spreadsheets import as_csv, as_file
from durak_ladder.store.db.database import Store
from durak_ladder.store.disk import flush
from durak_ladder.store.people.history import ORGANISER
from durak_ladder.store.people.users import knows_token
from durak_referee.errors import ArenaError

TOKEN_COLUMNS = ["team", "name", "email", "token"]


def import_roster(
    store: Store,
    roster: Roster,
    show: Callable[[str], None],
    beside: Path | None = None,
    may_move: bool = False,
    by: str = ORGANISER,
) -> tuple[Enrolment, Path | None]:
    """Enrols the students, and returns what was done and the file with their new tokens.

    The tokens are saved before they work and shown afterwards, so that none can get lost.
    """
    saved = None
    try:
        with store.write() as db:
            enrolment = enrol(db, roster, may_move, by)
            text = as_csv(TOKEN_COLUMNS, enrolment.tokens)
            header, _, rows = text.partition("\n")
            show(f"{header}\n")  # A broken output fails here, in time to stop the import.
            if rows:
                saved = save_tokens(text, beside or store.folder, store.folder)
    except BaseException:
        # A commit may have taken effect even though it was interrupted.
        if saved and not _is_stored(store, enrolment.tokens[0][-1]):
            saved.unlink()
        raise
    try:
        show(rows)
    except ArenaError as error:
        raise ArenaError(f"{error}. The members are added, with their tokens in {saved}") from None
    return enrolment, saved


def preview(store: Store, roster: Roster) -> Enrolment:
    """Returns what an import with its moves would do. Its tokens never work."""
    with store.write() as db:
        enrolment = enrol(db, roster, may_move=True)
        db.rollback()
    return enrolment


def _is_stored(store: Store, token: str) -> bool:
    with store.read() as db:
        return knows_token(db, token)


def save_tokens(text: str, roster: Path, data: Path) -> Path:
    """Writes a new private file beside the roster, or else in the data folder."""
    roster = roster.resolve()  # /dev/stdin can stand for a file or for a pipe.
    is_writable = roster.is_file() and os.access(roster.parent, os.W_OK)
    stem = roster.parent / roster.stem if is_writable else data / "roster"
    names = (Path(f"{stem}-tokens{f'-{n}' if n > 1 else ''}.csv") for n in count(1))
    path = next(name for name in names if not os.path.lexists(name))
    try:
        path.touch(0o600, exist_ok=False)
        try:
            path.write_bytes(as_file(text))
            flush(path)
            flush(path.parent)
        except OSError:
            path.unlink()
            raise
    except OSError as error:
        raise ArenaError(f"nothing is imported: cannot write {path}: {error.strerror}") from None
    return path
