"""Opens a ladder's data folder and database, and brings the schema up to date."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from durak_ladder.store.schema import REVISION, ladder
from durak_referee.errors import ArenaError, HostError, NotFoundError

DATABASE_FILE = "ladder.db"


class Store:
    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder.absolute()
        file = self.folder / DATABASE_FILE
        if not create and not file.is_file():
            raise NotFoundError(
                f"there is no ladder in {folder}: name its folder with --data, "
                "or start one with `durak serve`"
            )
        self.engine = _sqlite(file)
        with host_errors():
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            if not file.exists():
                file.touch(0o600)  # it holds the seeds of matches under way
            self._migrate()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """One consistent view."""
        with host_errors(), self.engine.connect() as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """All or nothing, on disk before it ends, and alone: other writers wait."""
        with host_errors(), self.engine.begin() as db:
            db.execute(ladder.update().values(changes=ladder.c.changes))
            yield db

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Keeps out a second server, until this process ends in any way."""
        with host_errors():
            lock = (self.folder / "server.lock").open("a")
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ArenaError(
                    f"another server is running on {self.folder}: stop it, or use another --data"
                ) from None
            yield

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        with (self.folder / "migration.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with self.engine.begin() as db:
                revision = None
                if sa.inspect(db).has_table("alembic_version"):
                    revision = db.scalar(sa.text("SELECT version_num FROM alembic_version"))
                if revision == REVISION:
                    return
                if revision and int(revision) > int(REVISION):
                    raise ArenaError(f"{self.folder} is from a newer durak-arena: upgrade this one")
                from alembic import command, config

                settings = config.Config(attributes={"connection": db})
                settings.set_main_option("script_location", "durak_ladder.store:migrations")
                command.upgrade(settings, "head")


@contextmanager
def host_errors() -> Iterator[None]:
    try:
        yield
    except (sa.exc.IntegrityError, sa.exc.ProgrammingError):
        raise  # those are bugs
    except sa.exc.DBAPIError as error:
        raise HostError(f"the ladder's database failed: {error.orig}") from None
    except OSError as error:
        raise HostError(f"the ladder's data folder failed: {error.strerror or error}") from None


def _sqlite(file: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(file))
    engine = sa.create_engine(url, connect_args={"timeout": 60}, pool_size=8, max_overflow=-1)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # Python's own handling would leave reads and schema changes outside the transaction.
        connection.isolation_level = None
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")

    @sa.event.listens_for(engine, "begin")
    def begin(db: sa.Connection) -> None:
        db.exec_driver_sql("BEGIN")

    return engine
