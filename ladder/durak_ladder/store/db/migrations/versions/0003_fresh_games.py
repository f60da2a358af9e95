"""Lets a version start afresh, and lets ratings be stored after the change that they follow."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("ladder", sa.Column("fitted", sa.BigInteger, nullable=False, server_default="0"))
    for table in ("versions", "ratings"):
        column = sa.Column("fresh_after", sa.Integer, nullable=False, server_default="0")
        op.add_column(table, column)
    match_id = sa.Column("match_id", sa.Integer, sa.ForeignKey("matches.id"), primary_key=True)
    op.create_table("unrated", match_id)
