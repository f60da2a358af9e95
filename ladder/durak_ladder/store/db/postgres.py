"""Connects to PostgreSQL, and keeps a second server off the database.

No message here shows a URL, because a URL may hold a password.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread

import sqlalchemy as sa

from durak_referee.errors import ArenaError, HostError

# These are the keys of advisory locks. Each database has its own set of locks.
SERVER_LOCK = int.from_bytes(b"durak:sv")
SCHEMA_LOCK = int.from_bytes(b"durak:db")

_URL = re.compile(
    r"(?:postgresql|postgres|postgresql\+psycopg)://"
    r"(?P<login>[^:/@]*(?::[^@]*)?@)?(?P<hosts>[^/?&=@]*)(?P<rest>[/?].*)?"
)
# A host that has vanished must fail a query rather than hang it. The URL can override these.
_DEFAULT_OPTIONS = {
    "application_name": "durak",
    "client_encoding": "utf8",
    "connect_timeout": "10",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
# With these settings, the database frees the lock of a server whose host has vanished.
_KEEPALIVES = (
    "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; "
    "SET tcp_keepalives_count = 3; SET tcp_user_timeout = 30000"
)
CHECK_SECONDS = 1.0


def open_engine(text: str) -> sa.Engine:
    try:
        url = _parse_url(text)
        # SQLAlchemy is stricter than libpq about a list of hosts, so libpq gets it directly.
        host_keys = [key for key in ("host", "port") if "," in url.query.get("host", "")]
        return sa.create_engine(
            url.difference_update_query(host_keys),
            connect_args={key: url.query[key] for key in host_keys if key in url.query},
            # A writer that has waited for its turn must see what the one before it wrote.
            isolation_level="READ COMMITTED",
            pool_pre_ping=True,
            pool_size=8,
            max_overflow=24,
        )
    except ImportError:
        raise ArenaError(
            "PostgreSQL needs durak-arena[postgres]: in a clone, pip install '.[postgres]'"
        ) from None
    except (sa.exc.ArgumentError, ValueError):
        raise _wrong_url() from None


def begin_setup(db: sa.Connection) -> None:
    """Keeps other processes from creating or changing tables until this transaction ends."""
    db.execute(sa.select(sa.func.pg_advisory_xact_lock(SCHEMA_LOCK)))
    if db.scalar(sa.text("SHOW server_encoding")) != "UTF8":
        raise ArenaError("the database must be in UTF-8: `createdb -E UTF8 -T template0` makes one")


def require_empty(db: sa.Connection) -> None:
    if sa.inspect(db).get_table_names():
        raise ArenaError("the PostgreSQL database is not empty: make a new one with `createdb`")


def _parse_url(text: str) -> sa.URL:
    """Refuses any URL in which a password could be taken for another part, and so be shown."""
    parts = _URL.fullmatch(text)
    if not parts or text.count("@") > 1:
        raise _wrong_url()
    url = sa.make_url(f"postgresql+psycopg://{parts['login'] or ''}{parts['rest'] or ''}")
    passwords = [key for key in url.query if key in ("password", "sslpassword")]
    if len(re.findall("(?i)password=[^&]", text)) > len(passwords):
        raise _wrong_url()
    # If a password holds an &, libpq would quote the rest of it as an unknown option.
    if passwords:
        _parse_with_libpq(" ".join(f"{key}=''" for key in url.query))
    hosts = _parse_with_libpq(f"postgresql://{parts['hosts']}")
    if not re.fullmatch(r"[\d,]*", hosts.get("port", "")):
        raise _wrong_url()
    return url.set(query=_DEFAULT_OPTIONS | hosts | dict(url.query))


def _parse_with_libpq(text: str) -> dict[str, str]:
    import psycopg

    try:
        return {key: str(value) for key, value in psycopg.conninfo.conninfo_to_dict(text).items()}
    except psycopg.ProgrammingError:  # Its message would quote the text.
        raise _wrong_url() from None


def _wrong_url() -> ArenaError:
    return ArenaError(
        "the database's URL must look like postgresql://USER:PASSWORD@HOST:PORT/NAME?KEY=VALUE, "
        "with commas between several HOST:PORT, and %40 for an @ or %26 for an & within a part"
    )


class ServerLock:
    """Holds an advisory lock, and takes it again after its connection is lost."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._connection: sa.Connection | None = None
        self._mutex, self._released = Lock(), Event()

    @contextmanager
    def held(self) -> Iterator[None]:
        self.confirm()
        watcher = Thread(target=self._watch, name="server-lock", daemon=True)
        watcher.start()
        try:
            yield
        finally:
            self._released.set()
            watcher.join()
            with self._mutex:
                self._drop()

    def confirm(self) -> None:
        """Makes sure that this server holds the lock now, or raises an error."""
        with self._mutex:
            if self._connection:
                with suppress(sa.exc.DBAPIError):
                    self._connection.exec_driver_sql("SELECT 1")
                    return
                self._drop()
            try:
                self._take()
            except BaseException:
                self._drop()
                raise

    def _take(self) -> None:
        self._connection = db = self._engine.connect()
        db.execution_options(isolation_level="AUTOCOMMIT")
        db.exec_driver_sql(_KEEPALIVES)
        if not db.scalar(sa.select(sa.func.pg_try_advisory_lock(SERVER_LOCK))):
            raise HostError("another server is running on this database: stop one of them")

    def _drop(self) -> None:
        if self._connection:
            # A connection that went back to the pool would keep the lock.
            self._connection.invalidate()
            self._connection.close()
            self._connection = None

    def _watch(self) -> None:
        while not self._released.wait(CHECK_SECONDS):
            with suppress(HostError, sa.exc.SQLAlchemyError):  # The next write reports the error.
                self.confirm()
