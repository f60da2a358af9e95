"""Alembic runs this file. `database.migrate` supplies the connection and its transaction."""

from alembic import context

from durak_ladder.store.db.schema import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
    transactional_ddl=True,
)
context.run_migrations()
