"""Connects to SQLite."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa

DATABASE_FILE = "ladder.db"


def open_engine(file: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(file))
    # Reuse the latest connection, because its statements are prepared and its pages are cached.
    engine = sa.create_engine(
        url, connect_args={"timeout": 60}, pool_size=8, max_overflow=-1, pool_use_lifo=True
    )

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
