"""Opens a ladder's data folder and database."""

import fcntl
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import sqlalchemy as sa

from durak_ladder.errors import NotFoundError
from durak_ladder.store import disk
from durak_ladder.store.db import folder_tie, postgres, sqlite
from durak_ladder.store.db.postgres import ServerLock
from durak_ladder.store.db.schema import REVISION, ladder
from durak_ladder.store.db.sqlite import DATABASE_FILE
from durak_referee.errors import ArenaError, HostError

_NO_PRIVILEGE = "42501"  # This is PostgreSQL's error code for a missing permission.

# If Ctrl-C or SIGTERM comes while a connection is given back, the pool logs it as an error.
logging.getLogger("sqlalchemy.pool.impl.QueuePool").addFilter(
    lambda record: not (record.exc_info and record.exc_info[0] in (KeyboardInterrupt, SystemExit))
)


class Store:
    def __init__(self, folder: Path, create: bool = False, url: str = "") -> None:
        """Opens the PostgreSQL database at `url`, or without one the folder's SQLite file."""
        self.folder = folder.absolute()
        self.on_postgres = bool(url)
        self._server_lock: ServerLock | None = None
        file = self.folder / DATABASE_FILE
        self.engine = postgres.open_engine(url) if url else sqlite.open_engine(file)
        try:
            with host_errors():
                self.is_new = not (file.is_file() or folder_tie.is_tied(folder))
                if self.is_new and not create:
                    raise NotFoundError(
                        f"there is no ladder in {folder}: name its folder with --data or "
                        "DURAK_DATA, or start one with `durak serve`"
                    )
                if url:
                    self._prepare_postgres()
                else:
                    self._prepare_sqlite(file)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """Yields a connection that sees one consistent snapshot of the database."""
        with host_errors(), self.engine.connect() as db:
            if self.on_postgres:
                db.execution_options(isolation_level="REPEATABLE READ")
            yield db

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """Yields a transaction that is on disk before it ends. Other writers wait for it."""
        with host_errors():
            if self._server_lock:
                self._server_lock.confirm()
            with self.engine.begin() as db:
                db.execute(ladder.update().values(changes=ladder.c.changes))
                if not self.on_postgres:  # The ladder may have moved since it was opened.
                    folder_tie.require_untied(self.folder)
                yield db

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Keeps a second server out until the block or this process ends."""
        with ExitStack() as stack:
            with host_errors():
                busy = f"another server is running on {self.folder}: stop it, or use another --data"
                stack.enter_context(disk.hold_lock(self.folder / disk.SERVER_LOCK, busy))
                if self.on_postgres:
                    self._server_lock = ServerLock(self.engine)
                    stack.callback(setattr, self, "_server_lock", None)
                    stack.enter_context(self._server_lock.held())
            yield

    def close(self) -> None:
        self.engine.dispose()

    def _prepare_sqlite(self, file: Path) -> None:
        folder_tie.require_untied(self.folder)
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        if not file.exists():
            file.touch(0o600)  # It holds the secret seeds of matches under way.
        with (self.folder / "migration.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with self.engine.begin() as db:
                migrate(db, str(self.folder))

    def _prepare_postgres(self) -> None:
        with self.engine.connect() as db:
            postgres.begin_setup(db)
            if _revision_of(db):
                migrate(db, "the database")
                folder_tie.require_tied(db, self.folder)
                db.commit()
            else:
                postgres.require_empty(db)
                folder_tie.require_unused(self.folder)
                self.folder.mkdir(0o700, parents=True, exist_ok=True)
                migrate(db, "the database")
                folder_tie.tie(db, self.folder)


def _revision_of(db: sa.Connection) -> str | None:
    """Returns the schema's revision, or None if the database holds no ladder."""
    if not sa.inspect(db).has_table("alembic_version"):
        return None
    return db.execute(sa.text("SELECT version_num FROM alembic_version")).scalar()


def migrate(db: sa.Connection, name: str) -> None:
    """Brings a database's schema up to date. Errors call the database by `name`."""
    revision = _revision_of(db)
    if revision == REVISION:
        return
    if revision and not revision.isdecimal():
        raise ArenaError(f"{name} belongs to another program: give the ladder its own")
    if revision and int(revision) > int(REVISION):
        raise ArenaError(f"{name} is from a newer durak-arena: upgrade this one")
    from alembic import command, config

    settings = config.Config(attributes={"connection": db})
    settings.set_main_option("script_location", "durak_ladder.store.db:migrations")
    command.upgrade(settings, "head")


@contextmanager
def host_errors() -> Iterator[None]:
    """Turns failures of the database or the disk into `HostError`, but lets our bugs through."""
    try:
        yield
    except sa.exc.DBAPIError as error:
        # An error without a statement comes from the connection, and so is no bug.
        is_bug = isinstance(error, sa.exc.IntegrityError | sa.exc.ProgrammingError)
        if is_bug and error.statement and getattr(error.orig, "sqlstate", "") != _NO_PRIVILEGE:
            raise
        first, *rest = str(error.orig).split("\n")
        # When several hosts were tried, the first line describes only the last of them.
        cause = "; ".join(line[2:] for line in rest if line.startswith("- host")) or first
        raise HostError(f"the ladder's database failed: {cause}") from None
    except sa.exc.TimeoutError:
        raise HostError("the ladder's database is too busy: try again") from None
    except OSError as error:
        raise HostError(f"the ladder's data folder failed: {error.strerror or error}") from None
