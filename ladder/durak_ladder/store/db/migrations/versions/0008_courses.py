"""Adds staff, extensions and a roster's other columns, and gives each final a name."""

from collections.abc import Callable
from functools import partial
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "8"
down_revision = "7"

_column: Callable[..., sa.Column[Any]] = partial(sa.Column, nullable=False)
# These columns are copied. A table comes after those that it refers to.
_KEPT = {
    "final_entries": "number, version_id",
    "final_matches": "number, round, lineup, games, sums, unstarted",
    "final_games": "number, records, logs",
    "amendments": "at, entry, disqualified, reason",
}


def upgrade() -> None:
    op.add_column("users", _column("staff", sa.Boolean, server_default=sa.false()))
    op.add_column("users", _column("extended_to", sa.Double, nullable=True))
    op.add_column("members", _column("details", sa.JSON, server_default="{}"))
    op.add_column("members", _column("moves", sa.JSON, server_default="[]"))
    # SQLite cannot change a primary key, so the final's tables are made anew.
    for table in [*reversed(_KEPT), "final"]:
        op.execute(f"CREATE TABLE old_{table} AS SELECT * FROM {table}")
        op.drop_table(table)
    _create_tables()
    op.execute(
        "INSERT INTO finals (name, frozen, plan, results, seconds, published) SELECT '', "
        "(SELECT max(at) FROM history WHERE action = 'froze final'), "
        "plan, results, seconds, published FROM old_final"
    )
    for table, columns in _KEPT.items():
        order = "id" if table == "amendments" else "number"
        rows = f"SELECT '', {columns} FROM old_{table} ORDER BY {order}"
        op.execute(f"INSERT INTO {table} (final, {columns}) {rows}")
    for table in [*_KEPT, "final"]:
        op.drop_table(f"old_{table}")


def _create_tables() -> None:
    op.create_table(
        "finals",
        _column("name", sa.Text, primary_key=True),
        _column("frozen", sa.Double),
        _column("plan", sa.Text),
        _column("results", sa.Text, nullable=True),
        _column("seconds", sa.Double),
        _column("published", sa.Double, nullable=True),
    )
    op.create_table(
        "final_entries", *_key(), _column("version_id", sa.Integer, sa.ForeignKey("versions.id"))
    )
    op.create_table(
        "final_matches",
        *_key(),
        _column("round", sa.Integer),
        _column("lineup", sa.JSON),
        _column("games", sa.Integer),
        _column("sums", sa.LargeBinary, nullable=True),
        _column("unstarted", sa.Integer, nullable=True),
    )
    op.create_table(
        "final_games", *_key(), _column("records", sa.LargeBinary), _column("logs", sa.JSON)
    )
    op.create_table(
        "amendments",
        _column("id", sa.Integer, primary_key=True),
        _column("final", sa.Text, sa.ForeignKey("finals.name")),
        _column("at", sa.Double),
        _column("entry", sa.Integer),
        _column("disqualified", sa.Boolean),
        _column("reason", sa.Text),
    )


def _key() -> list[sa.Column[Any]]:
    return [
        _column("final", sa.Text, sa.ForeignKey("finals.name"), primary_key=True),
        _column("number", sa.Integer, primary_key=True),
    ]
