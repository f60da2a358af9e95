"""Opens a ladder's data folder and database."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import sqlalchemy as sa

from durak_ladder.errors import NotFoundError
from durak_ladder.store import locks
from durak_ladder.store.db import folder_tie, postgres, sqlite
from durak_ladder.store.db.migrate import migrate, revision_of
from durak_ladder.store.db.postgres import ServerLock
from durak_ladder.store.db.schema import ladder
from durak_ladder.store.db.sqlite import DATABASE_FILE
from durak_referee.errors import HostError

_NO_PRIVILEGE = "42501"


class Store:
    def __init__(self, folder: Path, create: bool = False, url: str = "") -> None:
        """`url` names a PostgreSQL database. Without it, the folder holds one in SQLite."""
        self.folder = folder.absolute()
        self.on_postgres = bool(url)
        self._server_lock: ServerLock | None = None
        file = self.folder / DATABASE_FILE
        self.engine = postgres.open_engine(url) if url else sqlite.open_engine(file)
        try:
            with host_errors():
                if not (create or file.is_file() or (folder / folder_tie.PAIRING_FILE).is_file()):
                    raise NotFoundError(
                        f"there is no ladder in {folder}: name its folder with --data, "
                        "or start one with `durak serve`"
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
        """One consistent view."""
        with host_errors(), self.engine.connect() as db:
            if self.on_postgres:
                db.execution_options(isolation_level="REPEATABLE READ")
            yield db

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """All or nothing, on disk before it ends, and alone: other writers wait."""
        with host_errors():
            if self._server_lock:
                self._server_lock.confirm()
            with self.engine.begin() as db:
                db.execute(ladder.update().values(changes=ladder.c.changes))
                if not self.on_postgres:
                    folder_tie.require_unpaired(
                        self.folder
                    )  # it may have moved since it was opened
                yield db

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Keeps out a second server, until this process ends in any way."""
        with ExitStack() as stack:
            with host_errors():
                busy = f"another server is running on {self.folder}: stop it, or use another --data"
                stack.enter_context(locks.held(self.folder / locks.SERVER, busy))
                if self.on_postgres:
                    self._server_lock = ServerLock(self.engine)
                    stack.callback(setattr, self, "_server_lock", None)
                    stack.enter_context(self._server_lock.held())
            yield

    def close(self) -> None:
        self.engine.dispose()

    def _prepare_sqlite(self, file: Path) -> None:
        folder_tie.require_unpaired(self.folder)
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        if not file.exists():
            file.touch(0o600)  # it holds the seeds of matches under way
        with (self.folder / "migration.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with self.engine.begin() as db:
                migrate(db, str(self.folder))

    def _prepare_postgres(self) -> None:
        with self.engine.connect() as db:
            postgres.begin_setup(db)
            if revision_of(db):
                migrate(db, "the database")
                folder_tie.require_paired(db, self.folder)
                db.commit()
            else:
                postgres.require_empty(db)
                folder_tie.require_unused(self.folder)
                self.folder.mkdir(0o700, parents=True, exist_ok=True)
                migrate(db, "the database")
                folder_tie.pair(db, self.folder)


@contextmanager
def host_errors() -> Iterator[None]:
    try:
        yield
    except sa.exc.DBAPIError as error:
        # Without a statement, it is the connection that failed.
        is_bug = isinstance(error, sa.exc.IntegrityError | sa.exc.ProgrammingError)
        if is_bug and error.statement and getattr(error.orig, "sqlstate", "") != _NO_PRIVILEGE:
            raise
        first, *rest = str(error.orig).split("\n")
        # Of several hosts, the first line tells only of the last.
        cause = "; ".join(line[2:] for line in rest if line.startswith("- host")) or first
        raise HostError(f"the ladder's database failed: {cause}") from None
    except sa.exc.TimeoutError:
        raise HostError("the ladder's database is too busy: try again") from None
    except OSError as error:
        raise HostError(f"the ladder's data folder failed: {error.strerror or error}") from None
