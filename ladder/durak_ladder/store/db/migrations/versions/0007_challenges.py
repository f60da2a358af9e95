"""Adds challenges, and an owner's note on a version."""

import sqlalchemy as sa
from alembic import op

revision = "7"
down_revision = "6"


def upgrade() -> None:
    op.add_column("versions", sa.Column("note", sa.Text, nullable=False, server_default=""))
    op.create_table(
        "challenges",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("user_id", sa.Integer, sa.ForeignKey("users.id"), nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("form", sa.Text, nullable=False),
        sa.Column("bots", sa.JSON, nullable=False),
        sa.Column("version_ids", sa.JSON, nullable=False),
        sa.Column("upload", sa.JSON(none_as_null=True)),
        sa.Column("seed", sa.Text, nullable=False),
        sa.Column("games", sa.Integer, nullable=False),
        sa.Column("played", sa.Integer, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("summary", sa.JSON(none_as_null=True)),
        sa.Column("log", sa.LargeBinary),
        sa.Column("records", sa.LargeBinary),
    )
