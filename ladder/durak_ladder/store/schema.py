"""The tables. A change here needs a migration, and a test holds the two equal."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

REVISION = "3"
MAX_ID = 2**31 - 1
HOUSE = "house"
"""The user who owns the house bots."""


class Status(StrEnum):
    QUALIFYING = "qualifying"
    FAILED = "failed"
    QUALIFIED = "qualified"
    BENCHED = "benched"


class MatchState(StrEnum):
    SCHEDULED = "scheduled"
    FINISHED = "finished"
    VOID = "void"


class Moment(sa.TypeDecorator[datetime]):
    """Seconds since 1970, which every database reads alike."""

    impl = sa.Double
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> float | None:
        return value.timestamp() if value else None

    def process_result_value(self, value: float | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC)


class State(sa.TypeDecorator[StrEnum]):
    """One of an enum's values, as plain text: `sa.Enum` would change the column's type."""

    impl = sa.Text
    cache_ok = True

    def __init__(self, states: type[StrEnum]) -> None:
        super().__init__()
        self.states = states

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> StrEnum | None:
        return None if value is None else self.states(value)


def now() -> datetime:
    return datetime.now(UTC)


def _column(name: str, kind: Any, *more: Any, nullable: bool = False, **options: Any) -> Any:
    return sa.Column(name, kind, *more, nullable=nullable, **options)


def _id() -> Any:
    return _column("id", sa.Integer, primary_key=True)


metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# One row. Every writer updates it first, which puts writers in a queue on any database.
ladder = sa.Table(
    "ladder",
    metadata,
    _id(),
    _column("changes", sa.BigInteger),
    # The count of changes that the stored ratings were fitted at.
    _column("fitted", sa.BigInteger, server_default="0"),
    # The running server's settings, for those who only read.
    _column("provisional_games", sa.Integer),
    _column("seats", sa.JSON),
    # On PostgreSQL, what its data folder holds too: see `pairing`.
    _column("pairing", sa.Text, nullable=True),
)

users = sa.Table(
    "users",
    metadata,
    _id(),
    _column("name", sa.Text),
    _column("key", sa.Text, unique=True),
    _column("token_hash", sa.Text, unique=True, nullable=True),
    _column("disabled", sa.Boolean, default=False),
    _column("created", Moment, default=now),
)

# Attempts in the last hour, for the rate limit.
uploads = sa.Table(
    "uploads",
    metadata,
    _id(),
    _column("user_id", sa.Integer, sa.ForeignKey("users.id")),
    _column("at", Moment, default=now),
)

bots = sa.Table(
    "bots",
    metadata,
    _id(),
    _column("name", sa.Text),
    _column("key", sa.Text, unique=True),
    _column("owner_id", sa.Integer, sa.ForeignKey("users.id")),
    _column("removed", sa.Boolean, default=False),
)

versions = sa.Table(
    "versions",
    metadata,
    _id(),
    _column("bot_id", sa.Integer, sa.ForeignKey("bots.id")),
    _column("number", sa.Integer),
    _column("digest", sa.Text),
    _column("run", sa.JSON),
    _column("size", sa.BigInteger),
    _column("submitted", Moment, default=now),
    _column("status", State(Status)),
    # The one version of its bot that is on the boards.
    _column("current", sa.Boolean, default=False),
    # When the owner asked for it to become current, if that waits for it to qualify.
    _column("wanted", Moment, nullable=True),
    _column("reason", sa.Text, default=""),
    _column("log", sa.LargeBinary, nullable=True),
    # Forfeits up to this match no longer count towards the bench.
    _column("forgiven_match_id", sa.Integer, default=0),
    # It came back after this match was scheduled, so only later ones count towards its rating.
    _column("fresh_after", sa.Integer, server_default="0"),
    sa.UniqueConstraint("bot_id", "number"),
    sa.UniqueConstraint("bot_id", "digest"),
)

matches = sa.Table(
    "matches",
    metadata,
    _id(),
    _column("state", State(MatchState)),
    _column("seats", sa.Integer),
    _column("games", sa.Integer),
    _column("seed", sa.Text),
    _column("scheduled", Moment, default=now),
    _column("finished", Moment, nullable=True),
    _column("note", sa.Text, default=""),
    # All that the ratings need of it: see `sums`.
    _column("sums", sa.LargeBinary, nullable=True),
    sa.Index(None, "state", "seats"),
)

# Apart from `matches`, so that lists of matches read no moves.
match_games = sa.Table(
    "match_games",
    metadata,
    _column("match_id", sa.Integer, sa.ForeignKey("matches.id"), primary_key=True),
    _column("packed", sa.LargeBinary),
)

entries = sa.Table(
    "entries",
    metadata,
    _column("match_id", sa.Integer, sa.ForeignKey("matches.id"), primary_key=True),
    _column("place", sa.Integer, primary_key=True),
    _column("version_id", sa.Integer, sa.ForeignKey("versions.id")),
    _column("loss_twelfths", sa.Integer, nullable=True),
    _column("forfeits", sa.Integer, default=0),
    _column("causes", sa.JSON(none_as_null=True), nullable=True),
    _column("think_median_ms", sa.Double, nullable=True),
    _column("think_worst_ms", sa.Double, nullable=True),
    # The version's rating just after the match, once that is fitted.
    _column("elo", sa.Double, nullable=True),
    _column("margin", sa.Double, nullable=True),
    sa.Index(None, "version_id", "match_id"),
)

logs = sa.Table(
    "logs",
    metadata,
    _column("version_id", sa.Integer, sa.ForeignKey("versions.id"), primary_key=True),
    _column("match_id", sa.Integer, sa.ForeignKey("matches.id"), primary_key=True),
    _column("packed", sa.LargeBinary),
)

# The finished matches that `ratings` does not hold yet.
unrated = sa.Table(
    "unrated",
    metadata,
    _column("match_id", sa.Integer, sa.ForeignKey("matches.id"), primary_key=True),
)

# The latest fit. It is stored a moment after the change that it follows, which readers allow for.
ratings = sa.Table(
    "ratings",
    metadata,
    _column("seats", sa.Integer, primary_key=True),
    _column("version_id", sa.Integer, sa.ForeignKey("versions.id"), primary_key=True),
    _column("elo", sa.Double),
    _column("margin", sa.Double),
    _column("games", sa.Integer),
    _column("forfeits", sa.Integer),
    # The version's, at the time of the fit.
    _column("fresh_after", sa.Integer, server_default="0"),
    _column("rank", sa.Integer, nullable=True),
    _column("best_rank", sa.Integer, nullable=True),
    _column("worst_rank", sa.Integer, nullable=True),
)
