"""Ties a PostgreSQL database to its data folder."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("ladder", sa.Column("pairing", sa.Text(), nullable=True))
