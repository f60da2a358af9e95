"""Adds what a contest needs: members, a history, a choice of entry, and the final."""

from collections.abc import Callable
from functools import partial
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"

_column: Callable[..., sa.Column[Any]] = partial(sa.Column, nullable=False)


def upgrade() -> None:
    op.add_column("ladder", _column("terms", sa.JSON, nullable=True))
    op.add_column("users", _column("reference", sa.Boolean, server_default=sa.false()))
    op.add_column("versions", _column("chosen", sa.Boolean, server_default=sa.false()))
    for name in ("start_seconds", "game_seconds"):
        op.add_column("versions", _column(name, sa.Double, nullable=True))
    # A seat has some 30 turns in a game.
    op.execute(
        "UPDATE versions SET game_seconds = "
        "(SELECT avg(think_median_ms) * 30 / 1000 FROM entries WHERE version_id = versions.id)"
    )
    op.create_table(
        "members",
        _column("id", sa.Integer, primary_key=True),
        _column("user_id", sa.Integer, sa.ForeignKey("users.id")),
        _column("name", sa.Text),
        _column("email", sa.Text),
        _column("token_hash", sa.Text, unique=True),
    )
    op.create_table(
        "history",
        _column("id", sa.Integer, primary_key=True),
        _column("at", sa.Double),
        _column("user_id", sa.Integer, sa.ForeignKey("users.id"), nullable=True),
        _column("actor", sa.Text),
        _column("action", sa.Text),
        _column("subject", sa.Text),
    )
    op.create_index("ix_history_user_id_action", "history", ["user_id", "action"])
    op.create_table(
        "final",
        _column("id", sa.Integer, primary_key=True),
        _column("plan", sa.Text),
        _column("results", sa.Text, nullable=True),
        _column("seconds", sa.Double),
        _column("published", sa.Double, nullable=True),
    )
    op.create_table(
        "final_entries",
        _column("number", sa.Integer, primary_key=True, autoincrement=False),
        _column("version_id", sa.Integer, sa.ForeignKey("versions.id")),
    )
    op.create_table(
        "final_matches",
        _column("number", sa.Integer, primary_key=True, autoincrement=False),
        _column("round", sa.Integer),
        _column("lineup", sa.JSON),
        _column("games", sa.Integer),
        _column("sums", sa.LargeBinary, nullable=True),
        _column("unstarted", sa.Integer, nullable=True),
    )
    op.create_table(
        "final_games",
        _column("number", sa.Integer, sa.ForeignKey("final_matches.number"), primary_key=True),
        _column("records", sa.LargeBinary),
        _column("logs", sa.JSON),
    )
    op.create_table(
        "amendments",
        _column("id", sa.Integer, primary_key=True),
        _column("at", sa.Double),
        _column("entry", sa.Integer, sa.ForeignKey("final_entries.number")),
        _column("disqualified", sa.Boolean),
        _column("reason", sa.Text),
    )
