"""Adds the games that visitors play, and marks the void matches that are out of the charts."""

import sqlalchemy as sa
from alembic import op

revision = "9"
down_revision = "8"


def upgrade() -> None:
    redrawn = sa.Column("redrawn", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("matches", redrawn)
    op.create_table(
        "friendlies",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("started", sa.Double, nullable=False),
        sa.Column("rivals", sa.JSON, nullable=False),
        sa.Column("ending", sa.Text, nullable=False),
        sa.Column("record", sa.Text),
    )
