"""Copies a ladder: into a backup while it runs, or from SQLite into PostgreSQL."""

import logging
import os
import re
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import sqlalchemy as sa
import tomlkit

from durak_ladder.locations import SETTINGS_FILE
from durak_ladder.names import label
from durak_ladder.settings import Settings, load_settings
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.files import BotFiles
from durak_ladder.store.bots.inbox import Inbox
from durak_ladder.store.bots.versions import StoredFiles
from durak_ladder.store.db import folder_tie, postgres
from durak_ladder.store.db.database import Store, host_errors, migrate
from durak_ladder.store.db.schema import metadata, now
from durak_ladder.store.db.sqlite import DATABASE_FILE, open_engine
from durak_ladder.store.disk import SERVER_LOCK, new_folder, size_of
from durak_ladder.store.people.users import ladder_id
from durak_referee.config_files import read_toml, shortened
from durak_referee.errors import ArenaError, HostError
from durak_referee.text import listed

_COPIED_SETTINGS = Settings.model_fields.keys() - {"db"}
_DATABASE_LOGIN = re.compile(r"postgres\S*://|password *[=:]", re.IGNORECASE)
# The server refuses an unknown setting, so such a backup cannot start on the defaults.
_UNREAD_SETTINGS = 'missing_from_this_backup = "All settings. Replace this file with your own."\n'

log = logging.getLogger("ladder")


def back_up(store: Store, target: Path) -> None:
    """Copies a ladder to `target`, as a data folder on SQLite that appears only once whole."""
    with new_folder(target, "backup") as draft, store.read() as snapshot:
        files, copies = BotFiles(store.folder), BotFiles(draft)
        # Writers wait while the snapshot's first query fixes what it sees, and while the inbox is
        # copied. So every request is in the copy of the database or in that of the inbox.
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


def back_up_and_prune(store: Store, parent: Path, keep: int) -> Path:
    """Makes a dated backup in `parent`, and then keeps only the newest `keep` of this ladder."""
    with store.read() as db:
        mark = ladder_id(db)
    target = parent / f"{now():%Y-%m-%dT%H%M%S.%f}Z-{mark}"
    back_up(store, target)
    own = (p for p in parent.iterdir() if re.fullmatch(rf"[\d-]+T[\d.]+Z-{mark}", p.name))
    # A backup that has been served is somebody's live data.
    earlier = [p for p in own if p != target and not (p / SERVER_LOCK).exists()]
    for path in sorted(earlier, reverse=True)[keep - 1 :]:
        try:
            shutil.rmtree(path)
        except OSError as error:
            raise HostError(f"made {target}, but cannot delete the old {path}: {error}") from None
    return target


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
    """Copies the organiser's About page, without which the backup would not start."""
    with suppress(ArenaError, ValueError):  # The settings may be wrong, or the page elsewhere.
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
    """Writes the settings afresh, so that no comment or misspelt key can carry a password over.

    The `db` setting is left out too, as it would lead the backup to the live database.
    """
    try:
        written = read_toml(source)
        kept = {key: value for key, value in written.items() if _is_safe_to_copy(key, value)}
        text = tomlkit.dumps(kept)
    except (ArenaError, ValueError, RecursionError):
        log.warning("The backup has none of your settings, as %s cannot be read.", source)
        text = _UNREAD_SETTINGS
    else:
        if left_out := shortened(", ".join(sorted(written.keys() - kept.keys() - {"db"}))):
            log.warning("The backup omits unknown settings and any with a password: %s", left_out)
    target.write_text(text, "utf-8")
    shutil.copymode(source, target)


def _is_safe_to_copy(key: str, value: object) -> bool:
    name = key.replace("-", "_")
    has_login = name != "invite_code" and _DATABASE_LOGIN.search(tomlkit.dumps({name: value}))
    return name in _COPIED_SETTINGS and not has_login


def copy_rows(source: sa.Connection, target: sa.Connection) -> None:
    """Creates the tables in an empty database, and fills them with the source's rows."""
    migrate(target, "the copy")
    for table in reversed(metadata.sorted_tables):
        target.execute(table.delete())  # The migrations add rows for a new ladder.
    for table in metadata.sorted_tables:
        rows = source.execute(sa.select(table).execution_options(yield_per=500))
        for batch in rows.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in batch])


def move_to_postgres(folder: Path, url: str) -> None:
    """Moves a ladder in one transaction. The folder then opens only with that database."""
    if folder_tie.is_tied(folder):
        raise ArenaError(f"the ladder of {folder} is in PostgreSQL already")
    engine = postgres.open_engine(url)
    try:
        with (
            closing(Store(folder)) as store,
            store.serving(),
            store.write() as source,
            host_errors(),
            engine.connect() as target,
        ):
            postgres.begin_setup(target)
            postgres.require_empty(target)
            copy_rows(source, target)
            _advance_sequences(target)
            target.exec_driver_sql(f"ANALYZE {', '.join(metadata.tables)}")
            folder_tie.tie(target, store.folder)
    finally:
        engine.dispose()


def _advance_sequences(db: sa.Connection) -> None:
    for table in metadata.sorted_tables:
        if (column := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
            following = sa.func.coalesce(sa.func.max(column), 0) + 1
            db.execute(sa.select(sa.func.setval(sequence, following, False)))
