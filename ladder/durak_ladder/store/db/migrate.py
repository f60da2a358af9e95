"""Brings a database's schema up to date."""

import sqlalchemy as sa

from durak_ladder.store.db.schema import REVISION
from durak_referee.errors import ArenaError


def revision_of(db: sa.Connection) -> str | None:
    """None if the database holds no ladder."""
    if not sa.inspect(db).has_table("alembic_version"):
        return None
    return db.execute(sa.text("SELECT version_num FROM alembic_version")).scalar()


def migrate(db: sa.Connection, name: str) -> None:
    revision = revision_of(db)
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
