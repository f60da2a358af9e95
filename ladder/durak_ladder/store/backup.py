"""Copies a ladder while it runs."""

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import sqlalchemy as sa

from durak_ladder.arena.settings import SETTINGS_FILE
from durak_ladder.store.copying import copy_rows
from durak_ladder.store.database import Store
from durak_ladder.store.files import BotFiles, flush_tree
from durak_ladder.store.sqlite import DATABASE_FILE, open_engine
from durak_ladder.store.versions import stored_digests
from durak_referee.errors import ArenaError, HostError
from durak_referee.manifest import read_toml


def back_up(store: Store, target: Path) -> None:
    """Makes `target` a data folder of its own, on SQLite. It appears only once it is whole."""
    try:
        if target.exists() and any(target.iterdir()):
            raise ArenaError(f"{target} is not empty: name a new folder for the backup")
        target.parent.mkdir(parents=True, exist_ok=True)
        files = BotFiles(store.folder)
        with (
            tempfile.TemporaryDirectory(prefix=".backup-", dir=target.parent) as scratch,
            tempfile.TemporaryDirectory(dir=files.incoming) as held,
        ):
            draft = Path(scratch, "data")
            draft.mkdir(0o700)
            # Writers wait only while links pin the files and a reader pins the database.
            with store.read() as snapshot:
                with store.write():
                    for digest in stored_digests(snapshot):
                        if (folder := files.folder(digest)).is_dir():
                            shutil.copytree(folder, Path(held, digest), copy_function=os.link)
                _copy_database(snapshot, draft / DATABASE_FILE)
            shutil.copytree(held, BotFiles(draft).root, dirs_exist_ok=True)
            if (store.folder / SETTINGS_FILE).is_file():
                _copy_settings(store.folder / SETTINGS_FILE, draft / SETTINGS_FILE)
            flush_tree(draft)
            draft.rename(target)
    except (OSError, sqlite3.Error) as error:
        raise HostError(f"cannot write the backup to {target}: {error}") from None


def _copy_database(snapshot: sa.Connection, file: Path) -> None:
    source = snapshot.connection.driver_connection
    if isinstance(source, sqlite3.Connection):
        with closing(sqlite3.connect(file)) as copy:
            source.backup(copy)
        return
    engine = open_engine(file)
    try:
        with engine.begin() as target:
            copy_rows(snapshot, target)
    finally:
        engine.dispose()


def _copy_settings(source: Path, target: Path) -> None:
    """Without `db`, which would lead a backup to the live database."""
    shutil.copy(source, target)
    with suppress(ArenaError):  # a broken file is kept as it is
        values = read_toml(source)
        if values.pop("db", None):
            lines = [
                f"{key} = {json.dumps(value, ensure_ascii=False, default=str)}\n"
                for key, value in values.items()
            ]
            target.write_text("".join(lines), "utf-8")
