"""Copies a ladder's rows from one kind of database to the other."""

from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from durak_ladder.store.db import folder_tie, postgres
from durak_ladder.store.db.database import Store, host_errors
from durak_ladder.store.db.migrate import migrate
from durak_ladder.store.db.schema import metadata
from durak_referee.errors import ArenaError

BATCH_ROWS = 500


def copy_rows(source: sa.Connection, target: sa.Connection) -> None:
    """Makes the tables in an empty database, and fills them."""
    migrate(target, "the copy")
    for table in reversed(metadata.sorted_tables):
        target.execute(table.delete())  # the rows that a new ladder starts with
    for table in metadata.sorted_tables:
        rows = source.execute(sa.select(table).execution_options(yield_per=BATCH_ROWS))
        for batch in rows.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in batch])


def move_to_postgres(folder: Path, url: str) -> None:
    """All or nothing. From then on, the folder opens only with that database."""
    if (folder / folder_tie.PAIRING_FILE).is_file():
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
            folder_tie.pair(target, store.folder)
    finally:
        engine.dispose()


def _advance_sequences(db: sa.Connection) -> None:
    for table in metadata.sorted_tables:
        if (column := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
            following = sa.func.coalesce(sa.func.max(column), 0) + 1
            db.execute(sa.select(sa.func.setval(sequence, following, False)))
