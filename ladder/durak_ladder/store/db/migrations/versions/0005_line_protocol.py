"""Lets a version speak the line protocol."""

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"


def upgrade() -> None:
    column = sa.Column("line_tables", sa.Integer, nullable=False, server_default="0")
    op.add_column("versions", column)
