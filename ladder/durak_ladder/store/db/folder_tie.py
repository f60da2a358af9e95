"""Ties a data folder to its PostgreSQL database, by a random word that both hold.

The database names the bots' files in the folder, so the two must belong together.
"""

import secrets
from pathlib import Path

import sqlalchemy as sa

from durak_ladder.store.db.schema import ladder
from durak_ladder.store.db.sqlite import DATABASE_FILE
from durak_ladder.store.folders import flush
from durak_referee.errors import ArenaError

PAIRING_FILE = "postgres.id"


def pair(db: sa.Connection, folder: Path) -> None:
    """Commits, and leaves the folder as it was if that fails."""
    word, file = secrets.token_hex(16), folder / PAIRING_FILE
    db.execute(ladder.update().values(pairing=word))
    try:
        file.write_text(f"{word}\n")
        flush(file)
        flush(folder)
        db.commit()
    except BaseException:
        file.unlink(missing_ok=True)
        raise


def require_unpaired(folder: Path) -> None:
    if (folder / PAIRING_FILE).exists():
        raise ArenaError(
            f"the ladder of {folder} is in PostgreSQL: name its database with --db, "
            f"DURAK_DB or db in arena.toml. If `durak copy-db` was cut off, delete {PAIRING_FILE}"
        )


def require_unused(folder: Path) -> None:
    """Only a folder with nothing to lose may start on an empty database."""
    if (folder / PAIRING_FILE).exists():
        raise ArenaError(
            f"the database is empty, but {folder} has a ladder in PostgreSQL: "
            "name that database, or restore it"
        )
    if (folder / DATABASE_FILE).exists():
        raise ArenaError(
            f"the database is empty, but {folder} has a ladder in SQLite: "
            "move it with `durak copy-db`"
        )
    if any(folder.glob("bots/*")):
        raise ArenaError(f"the database is empty, but {folder} has bots: use another --data")


def require_paired(db: sa.Connection, folder: Path) -> None:
    file = folder / PAIRING_FILE
    word = file.read_text(errors="replace").strip() if file.exists() else ""
    if word != db.scalar(sa.select(ladder.c.pairing)):
        raise ArenaError(f"the database holds another ladder than {folder}: check --data and --db")
