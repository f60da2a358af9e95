"""Copies a ladder's rows from one kind of database to the other."""

from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from durak_ladder.store.db import folder_tie, postgres
from durak_ladder.store.db.database import Store, host_errors, migrate
from durak_ladder.store.db.schema import metadata
from durak_referee.errors import ArenaError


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
