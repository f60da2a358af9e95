"""Copies a ladder while it runs."""

import os
import re
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import sqlalchemy as sa
import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array

from durak_ladder.locations import SETTINGS_FILE
from durak_ladder.names import label
from durak_ladder.settings import load_settings
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.files import BotFiles
from durak_ladder.store.bots.inbox import Inbox
from durak_ladder.store.bots.versions import StoredFiles
from durak_ladder.store.db.copying import copy_rows
from durak_ladder.store.db.database import Store
from durak_ladder.store.db.sqlite import DATABASE_FILE, open_engine
from durak_ladder.store.folders import new_folder, size_of
from durak_referee.config_files import small_text
from durak_referee.errors import ArenaError
from durak_referee.text import listed

_LOGIN = r"(?ai:postgres\S*://|password *[=:])"
_COMMENT_WITH_LOGIN = re.compile(rf"[ \t]*#[^#\n]*?{_LOGIN}.*")
_DB = r"""\s*["']?(?i:db)["']?\s*="""
_INVITE_CODE = r"\s*(?i:invite.code)\s*=[^#]*$"  # stays, whatever it says
_SECRET_LINE = re.compile(rf"{_DB}|(?!{_INVITE_CODE}).*{_LOGIN}")


def back_up(store: Store, target: Path) -> None:
    """Makes `target` a data folder of its own, on SQLite. It appears only once it is whole."""
    with new_folder(target, "backup") as draft, store.read() as snapshot:
        files, copies = BotFiles(store.folder), BotFiles(draft)
        # Writers wait only while a reader pins the database, and the inbox is copied as of then.
        with store.write():
            stored = versions.stored(snapshot)
            Inbox(files.incoming).copy_to(Inbox(copies.incoming))
        _copy_database(snapshot, draft / DATABASE_FILE)
        for digest in {version.digest for version in stored}:
            if files.folder(digest).is_dir():
                shutil.copytree(files.folder(digest), copies.folder(digest))
        _require_whole(stored, copies, files)
        if (store.folder / SETTINGS_FILE).is_file():
            _copy_settings(store.folder / SETTINGS_FILE, draft / SETTINGS_FILE)
            _copy_about(store.folder, draft)


def _require_whole(stored: list[StoredFiles], copies: BotFiles, originals: BotFiles) -> None:
    lacking = [v for v in stored if not v.removed and size_of(copies.folder(v.digest)) < v.size]
    if lacking:
        labels = listed([label(version.name, version.number) for version in lacking])
        raise ArenaError(
            f"no backup was made, as files of {labels} are missing, first from "
            f"{originals.folder(lacking[0].digest)}: put them back from an earlier backup, "
            "have them submitted again, or `durak remove` the bot"
        )


def _copy_about(data: Path, draft: Path) -> None:
    """The organiser's page, if it is in the data folder: the copy would not start without it."""
    with suppress(ArenaError, ValueError):  # wrong settings, or a page that lies elsewhere
        page = Path(os.path.normpath(load_settings(data / SETTINGS_FILE).about))
        copy = draft / page.relative_to(os.path.normpath(data))
        if page.is_file():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(page, copy)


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
    """Without `db`, which would lead a backup to the live database, and without any password."""
    data = source.read_bytes()
    with suppress(ArenaError):  # it is too large, or no text
        text = small_text(source)
        if (kept := _without_secret_lines(_without_db(text))) != text:
            data = kept.replace("\n", "\r\n" if b"\r" in data else "\n").encode()
    # Latin-1 gives each byte back as it was, so this also serves a file that was not understood.
    target.write_text(_without_secret_lines(data.decode("latin-1")), "latin-1")
    shutil.copymode(source, target)


def _without_db(text: str) -> str:
    """Also without any comment that holds a login, so that the setting beside it can stay."""
    try:
        document = tomlkit.parse(text)
    except (TOMLKitError, RecursionError):
        return text
    for key in [key for key in document if key.lower() == "db"]:
        del document[key]
    for name, item in document.body:
        if name and re.search(_LOGIN, item.trivia.comment):
            item.trivia.comment = item.trivia.comment_ws = ""
        # Tomlkit gives no access to the comments between a list's items.
        if name and isinstance(item, Array) and not re.search(_LOGIN, str(item.unwrap())):
            document[name] = tomlkit.array(_COMMENT_WITH_LOGIN.sub("", item.as_string()))
    return document.as_string()


def _without_secret_lines(text: str) -> str:
    lines = text.split("\n")
    return "\n".join(line for line in lines if not _SECRET_LINE.match(line.replace("\0", "")))
