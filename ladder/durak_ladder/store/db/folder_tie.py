"""Ties a data folder to its PostgreSQL database, by a random id that both of them hold.

The database refers to the bots' files in the folder, so the two must be used together.
"""

import secrets
from pathlib import Path

import sqlalchemy as sa

from durak_ladder.store.db.schema import ladder
from durak_ladder.store.db.sqlite import DATABASE_FILE
from durak_ladder.store.disk import flush
from durak_referee.errors import ArenaError

ID_FILE = "postgres.id"


def is_tied(folder: Path) -> bool:
    return (folder / ID_FILE).exists()


def tie(db: sa.Connection, folder: Path) -> None:
    """Writes a new id to both and commits. If that fails, the folder stays as it was."""
    shared_id, file = secrets.token_hex(16), folder / ID_FILE
    db.execute(ladder.update().values(pairing=shared_id))
    try:
        file.write_text(f"{shared_id}\n")
        flush(file)
        flush(folder)
        db.commit()
    except BaseException:
        file.unlink(missing_ok=True)
        raise


def require_untied(folder: Path) -> None:
    if is_tied(folder):
        raise ArenaError(
            f"the ladder of {folder} is in PostgreSQL: name its database with --db, "
            f"DURAK_DB or db in arena.toml. If `durak copy-db` was cut off, delete {ID_FILE}"
        )


def require_unused(folder: Path) -> None:
    """Refuses to start a folder on an empty database if the folder has anything to lose."""
    if is_tied(folder):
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


def require_tied(db: sa.Connection, folder: Path) -> None:
    shared_id = (folder / ID_FILE).read_text(errors="replace").strip() if is_tied(folder) else ""
    if shared_id != db.scalar(sa.select(ladder.c.pairing)):
        raise ArenaError(f"the database holds another ladder than {folder}: check --data and --db")
