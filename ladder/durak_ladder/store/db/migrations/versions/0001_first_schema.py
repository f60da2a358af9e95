"""Creates the first tables, and the rows that a new ladder starts with."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

_column: Callable[..., sa.Column[Any]] = partial(sa.Column, nullable=False)


def upgrade() -> None:
    op.create_table(
        "ladder",
        _column("id", sa.Integer, primary_key=True),
        _column("changes", sa.BigInteger),
        _column("provisional_games", sa.Integer),
        _column("seats", sa.JSON),
    )
    op.create_table(
        "matches",
        _column("id", sa.Integer, primary_key=True),
        _column("state", sa.Text),
        _column("seats", sa.Integer),
        _column("games", sa.Integer),
        _column("seed", sa.Text),
        _column("scheduled", sa.Double),
        _column("finished", sa.Double, nullable=True),
        _column("note", sa.Text),
        _column("sums", sa.LargeBinary, nullable=True),
    )
    op.create_index("ix_matches_state_seats", "matches", ["state", "seats"])
    op.create_table(
        "users",
        _column("id", sa.Integer, primary_key=True),
        _column("name", sa.Text),
        _column("key", sa.Text, unique=True),
        _column("token_hash", sa.Text, unique=True, nullable=True),
        _column("disabled", sa.Boolean),
        _column("created", sa.Double),
    )
    op.create_table(
        "bots",
        _column("id", sa.Integer, primary_key=True),
        _column("name", sa.Text),
        _column("key", sa.Text, unique=True),
        _column("owner_id", sa.Integer, sa.ForeignKey("users.id")),
        _column("removed", sa.Boolean),
    )
    op.create_table(
        "match_games",
        _column("match_id", sa.Integer, sa.ForeignKey("matches.id"), primary_key=True),
        _column("packed", sa.LargeBinary),
    )
    op.create_table(
        "uploads",
        _column("id", sa.Integer, primary_key=True),
        _column("user_id", sa.Integer, sa.ForeignKey("users.id")),
        _column("at", sa.Double),
    )
    op.create_table(
        "versions",
        _column("id", sa.Integer, primary_key=True),
        _column("bot_id", sa.Integer, sa.ForeignKey("bots.id")),
        _column("number", sa.Integer),
        _column("digest", sa.Text),
        _column("run", sa.JSON),
        _column("size", sa.BigInteger),
        _column("submitted", sa.Double),
        _column("status", sa.Text),
        _column("current", sa.Boolean),
        _column("wanted", sa.Double, nullable=True),
        _column("reason", sa.Text),
        _column("log", sa.LargeBinary, nullable=True),
        _column("forgiven_match_id", sa.Integer),
        sa.UniqueConstraint("bot_id", "digest"),
        sa.UniqueConstraint("bot_id", "number"),
    )
    op.create_table(
        "entries",
        _column("match_id", sa.Integer, sa.ForeignKey("matches.id"), primary_key=True),
        _column("place", sa.Integer, primary_key=True),
        _column("version_id", sa.Integer, sa.ForeignKey("versions.id")),
        _column("loss_twelfths", sa.Integer, nullable=True),
        _column("forfeits", sa.Integer),
        _column("causes", sa.JSON(none_as_null=True), nullable=True),
        _column("think_median_ms", sa.Double, nullable=True),
        _column("think_worst_ms", sa.Double, nullable=True),
        _column("elo", sa.Double, nullable=True),
        _column("margin", sa.Double, nullable=True),
    )
    op.create_index("ix_entries_version_id_match_id", "entries", ["version_id", "match_id"])
    op.create_table(
        "logs",
        _column("version_id", sa.Integer, sa.ForeignKey("versions.id"), primary_key=True),
        _column("match_id", sa.Integer, sa.ForeignKey("matches.id"), primary_key=True),
        _column("packed", sa.LargeBinary),
    )
    op.create_table(
        "ratings",
        _column("seats", sa.Integer, primary_key=True),
        _column("version_id", sa.Integer, sa.ForeignKey("versions.id"), primary_key=True),
        _column("elo", sa.Double),
        _column("margin", sa.Double),
        _column("games", sa.Integer),
        _column("forfeits", sa.Integer),
        _column("rank", sa.Integer, nullable=True),
        _column("best_rank", sa.Integer, nullable=True),
        _column("worst_rank", sa.Integer, nullable=True),
    )
    op.execute(
        "INSERT INTO ladder (id, changes, provisional_games, seats) VALUES (1, 0, 600, '[2, 3, 4]')"
    )
    house = (
        "INSERT INTO users (name, key, disabled, created) VALUES ('house', 'house', false, :now)"
    )
    op.execute(sa.text(house).bindparams(now=time.time()))
