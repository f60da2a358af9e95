"""Copies a ladder while it runs."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from durak_ladder.arena.settings import SETTINGS_FILE
from durak_ladder.store.database import DATABASE_FILE, Store
from durak_ladder.store.files import BotFiles, flush_tree
from durak_ladder.store.versions import stored_digests
from durak_referee.errors import ArenaError, HostError


def back_up(store: Store, target: Path) -> None:
    """Makes `target` a data folder of its own. It appears only once it is whole."""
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
                source = snapshot.connection.driver_connection
                assert isinstance(source, sqlite3.Connection)
                with closing(sqlite3.connect(draft / DATABASE_FILE)) as copy:
                    source.backup(copy)
            shutil.copytree(held, BotFiles(draft).root, dirs_exist_ok=True)
            if (store.folder / SETTINGS_FILE).is_file():
                shutil.copy(store.folder / SETTINGS_FILE, draft)
            flush_tree(draft)
            draft.rename(target)
    except (OSError, sqlite3.Error) as error:
        raise HostError(f"cannot write the backup to {target}: {error}") from None
