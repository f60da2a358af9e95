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
    op.create_table(
        "unrated",
        sa.Column("match_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["match_id"], ["matches.id"], name=op.f("fk_unrated_match_id")),
        sa.PrimaryKeyConstraint("match_id", name=op.f("pk_unrated")),
    )
