"""The tables. A change here needs a migration, and a test holds the two equal."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

REVISION = "6"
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
    # The deadline and the limits that a server last ran with.
    _column("terms", sa.JSON(none_as_null=True), nullable=True),
    # The names of the runtimes and Python packages that its bots can rely on.
    _column("offers", sa.JSON(none_as_null=True), nullable=True),
)

# Whoever owns bots: one person, or a team.
users = sa.Table(
    "users",
    metadata,
    _id(),
    _column("name", sa.Text),
    _column("key", sa.Text, unique=True),
    _column("token_hash", sa.Text, unique=True, nullable=True),
    _column("disabled", sa.Boolean, default=False),
    _column("created", Moment, default=now),
    # The organiser's: its bots are yardsticks.
    _column("reference", sa.Boolean, server_default=sa.false()),
)

# The people of a team. Their names and addresses are never public.
members = sa.Table(
    "members",
    metadata,
    _id(),
    _column("user_id", sa.Integer, sa.ForeignKey("users.id")),
    _column("name", sa.Text),
    _column("email", sa.Text),
    _column("token_hash", sa.Text, unique=True),
)

# Who changed what. It names members, so it is for the organiser alone.
history = sa.Table(
    "history",
    metadata,
    _id(),
    _column("at", Moment, default=now),
    _column("user_id", sa.Integer, sa.ForeignKey("users.id"), nullable=True),
    _column("actor", sa.Text),
    _column("action", sa.Text),
    _column("subject", sa.Text),
    sa.Index(None, "user_id", "action"),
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
    _column("line_tables", sa.Integer, server_default="0"),  # as in `BotSpec`
    # Of its files. It is 0 for one that failed when a ladder did not keep the files of those.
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
    # Its owner wants it in the final, rather than their newest.
    _column("chosen", sa.Boolean, server_default=sa.false()),
    # For how long a match lately waited for it to start, and for its moves in each game.
    _column("start_seconds", sa.Double, nullable=True),
    _column("game_seconds", sa.Double, nullable=True),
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

# At most one row. The final has tables of its own, so that no query of the ladder can show it.
final = sa.Table(
    "final",
    metadata,
    _id(),
    # These two are JSON, kept as the very text that was hashed.
    _column("plan", sa.Text),
    _column("results", sa.Text, nullable=True),
    # Spent playing, over all runs.
    _column("seconds", sa.Double, default=0),
    _column("published", Moment, nullable=True),
)

final_entries = sa.Table(
    "final_entries",
    metadata,
    _column("number", sa.Integer, primary_key=True, autoincrement=False),
    _column("version_id", sa.Integer, sa.ForeignKey("versions.id")),
)

final_matches = sa.Table(
    "final_matches",
    metadata,
    _column("number", sa.Integer, primary_key=True, autoincrement=False),
    _column("round", sa.Integer),
    # The numbers of its entries.
    _column("lineup", sa.JSON),
    _column("games", sa.Integer),
    # The rest is unset until it is played.
    _column("sums", sa.LargeBinary, nullable=True),
    # How many of its games ended because a bot did not start.
    _column("unstarted", sa.Integer, nullable=True),
)

final_games = sa.Table(
    "final_games",
    metadata,
    _column("number", sa.Integer, sa.ForeignKey("final_matches.number"), primary_key=True),
    # A record file in gzip, so that no later version can write it differently.
    _column("records", sa.LargeBinary),
    # By entry, the logs of those that forfeited.
    _column("logs", sa.JSON),
)

amendments = sa.Table(
    "amendments",
    metadata,
    _id(),
    _column("at", Moment, default=now),
    _column("entry", sa.Integer, sa.ForeignKey("final_entries.number")),
    # False takes a disqualification back.
    _column("disqualified", sa.Boolean),
    _column("reason", sa.Text),
)
