"""Connects to PostgreSQL. No message here shows a URL, which may hold a password."""

import sqlalchemy as sa

from durak_referee.errors import ArenaError

# Advisory locks, which each database has to itself.
SERVER_LOCK = int.from_bytes(b"durak:sv")
SCHEMA_LOCK = int.from_bytes(b"durak:db")

_SCHEMES = ("postgresql", "postgres", "postgresql+psycopg")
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
    url = _parsed(text)
    try:
        return sa.create_engine(
            url.set(drivername="postgresql+psycopg", query=_DEFAULTS | dict(url.query)),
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
    except sa.exc.ArgumentError:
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
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise _wrong_url() from None
    # After a second @, part of the password would pass for the host, and be shown.
    if url.drivername not in _SCHEMES or text.count("@") > 1:
        raise _wrong_url()
    return url


def _wrong_url() -> ArenaError:
    return ArenaError(
        "the database's URL must look like postgresql://USER:PASSWORD@HOST:PORT/NAME, "
        "with %40 for an @ within a part"
    )
