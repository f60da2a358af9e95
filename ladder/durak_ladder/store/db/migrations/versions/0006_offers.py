"""Remembers what the ladder offers its bots, and which failed versions have no files."""

import sqlalchemy as sa
from alembic import op

revision = "6"
down_revision = "5"


def upgrade() -> None:
    op.add_column("ladder", sa.Column("offers", sa.JSON(none_as_null=True), nullable=True))
    # Their files were deleted when they failed, so no quota counts them and no backup misses them.
    op.execute("UPDATE versions SET size = 0 WHERE status = 'failed'")
