"""Connects to PostgreSQL. No message here shows a URL, which may hold a password.

Keeps a second server off a PostgreSQL database.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread

import sqlalchemy as sa

from durak_referee.errors import ArenaError, HostError

# Advisory locks, which each database has to itself.
SERVER_LOCK = int.from_bytes(b"durak:sv")
SCHEMA_LOCK = int.from_bytes(b"durak:db")

_URL = re.compile(
    r"(?:postgresql|postgres|postgresql\+psycopg)://"
    r"(?P<login>[^:/@]*(?::[^@]*)?@)?(?P<hosts>[^/?&=@]*)(?P<rest>[/?].*)?"
)
# A host that has vanished must fail a query rather than hang it. The URL can override these.
_DEFAULTS = {
    "application_name": "durak",
    "client_encoding": "utf8",
    "connect_timeout": "10",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}


def open_engine(text: str) -> sa.Engine:
    try:
        url = _parsed(text)
        # SQLAlchemy is stricter than libpq about a list of hosts, so it is not shown one.
        listed = [key for key in ("host", "port") if "," in url.query.get("host", "")]
        return sa.create_engine(
            url.difference_update_query(listed),
            connect_args={key: url.query[key] for key in listed if key in url.query},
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
    """Until this transaction ends, no other process makes or changes the tables."""
    db.execute(sa.select(sa.func.pg_advisory_xact_lock(SCHEMA_LOCK)))
    if db.scalar(sa.text("SHOW server_encoding")) != "UTF8":
        raise ArenaError("the database must be in UTF-8: `createdb -E UTF8 -T template0` makes one")


def require_empty(db: sa.Connection) -> None:
    if sa.inspect(db).get_table_names():
        raise ArenaError("the PostgreSQL database is not empty: make a new one with `createdb`")


def _parsed(text: str) -> sa.URL:
    """Refuses a URL in which a password would pass for something else, and so be shown."""
    parts = _URL.fullmatch(text)
    if not parts or text.count("@") > 1:
        raise _wrong_url()
    url = sa.make_url(f"postgresql+psycopg://{parts['login'] or ''}{parts['rest'] or ''}")
    passwords = [key for key in url.query if key in ("password", "sslpassword")]
    if len(re.findall("(?i)password=[^&]", text)) > len(passwords):
        raise _wrong_url()
    if passwords:  # after an & in one, its other half would be named as an unknown option
        _read_by_libpq(" ".join(f"{key}=''" for key in url.query))
    hosts = _read_by_libpq(f"postgresql://{parts['hosts']}")
    if not re.fullmatch(r"[\d,]*", hosts.get("port", "")):
        raise _wrong_url()
    return url.set(query=_DEFAULTS | hosts | dict(url.query))


def _read_by_libpq(text: str) -> dict[str, str]:
    import psycopg

    try:
        return {key: str(value) for key, value in psycopg.conninfo.conninfo_to_dict(text).items()}
    except psycopg.ProgrammingError:  # its message quotes the text
        raise _wrong_url() from None


def _wrong_url() -> ArenaError:
    return ArenaError(
        "the database's URL must look like postgresql://USER:PASSWORD@HOST:PORT/NAME?KEY=VALUE, "
        "with commas between several HOST:PORT, and %40 for an @ or %26 for an & within a part"
    )


CHECK_SECONDS = 1.0
# So that the database frees the lock of a server whose host has vanished.
_KEEPALIVES = (
    "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; "
    "SET tcp_keepalives_count = 3; SET tcp_user_timeout = 30000"
)


class ServerLock:
    """An advisory lock. It ends with its connection, so it is taken again after a restart."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._holder: sa.Connection | None = None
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
        """Returns only if this server has the lock now."""
        with self._mutex:
            if self._holder:
                with suppress(sa.exc.DBAPIError):
                    self._holder.exec_driver_sql("SELECT 1")
                    return
                self._drop()
            try:
                self._take()
            except BaseException:
                self._drop()
                raise

    def _take(self) -> None:
        self._holder = db = self._engine.connect()
        db.execution_options(isolation_level="AUTOCOMMIT")
        db.exec_driver_sql(_KEEPALIVES)
        if not db.scalar(sa.select(sa.func.pg_try_advisory_lock(SERVER_LOCK))):
            raise HostError("another server is running on this database: stop one of them")

    def _drop(self) -> None:
        if self._holder:
            self._holder.invalidate()  # in the pool, it would keep the lock
            self._holder.close()
            self._holder = None

    def _watch(self) -> None:
        while not self._released.wait(CHECK_SECONDS):
            with suppress(HostError, sa.exc.SQLAlchemyError):  # the next write reports it
                self.confirm()
