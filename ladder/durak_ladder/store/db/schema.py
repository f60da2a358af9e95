"""Defines the tables. A change needs a migration in `migrations/` and a higher `REVISION`."""

from collections.abc import Callable
from datetime import UTC, datetime
from enum import StrEnum
from functools import partial
from typing import Any

import sqlalchemy as sa

REVISION = "9"
MAX_ID = 2**31 - 1
HOUSE = "house"
"""The name of the user who owns the house bots."""
SEASON = ""
"""The name of the season's own final. A final with any other name is a checkpoint."""


class Status(StrEnum):
    QUALIFYING = "qualifying"
    FAILED = "failed"
    QUALIFIED = "qualified"
    BENCHED = "benched"


class MatchState(StrEnum):
    SCHEDULED = "scheduled"
    FINISHED = "finished"
    VOID = "void"


class ChallengeState(StrEnum):
    WAITING = "waiting"
    FINISHED = "finished"
    FAILED = "failed"


class Timestamp(sa.TypeDecorator[datetime]):
    """Stores a time as seconds since 1970, which every database reads alike."""

    impl = sa.Double
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> float | None:
        return value.timestamp() if value else None

    def process_result_value(self, value: float | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC)


class EnumText(sa.TypeDecorator[StrEnum]):
    """Stores an enum's value as plain text. `sa.Enum` would change the column's type."""

    impl = sa.Text
    cache_ok = True

    def __init__(self, enum: type[StrEnum]) -> None:
        super().__init__()
        self.enum = enum

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> StrEnum | None:
        return None if value is None else self.enum(value)


def now() -> datetime:
    return datetime.now(UTC)


_column: Callable[..., sa.Column[Any]] = partial(sa.Column, nullable=False)
_id = partial(_column, "id", sa.Integer, primary_key=True)


def _numbered_in_a_final() -> list[sa.Column[Any]]:
    return [
        _column("final", sa.Text, sa.ForeignKey("finals.name"), primary_key=True),
        _column("number", sa.Integer, primary_key=True),
    ]


metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# This table has one row. Every writer updates it first, which makes writers queue on any database.
ladder = sa.Table(
    "ladder",
    metadata,
    _id(),
    _column("changes", sa.BigInteger),
    # The stored ratings were fitted when `changes` had this value.
    _column("fitted", sa.BigInteger, server_default="0"),
    # The server leaves these two settings here for the commands that only read.
    _column("provisional_games", sa.Integer),
    _column("seats", sa.JSON),
    # On PostgreSQL, this id ties the database to its data folder: see `folder_tie`.
    _column("pairing", sa.Text, nullable=True),
    # The terms are the deadline and the limits that a server last ran with.
    _column("terms", sa.JSON(none_as_null=True), nullable=True),
    # The offers are the runtimes and Python packages that the bots can rely on.
    _column("offers", sa.JSON(none_as_null=True), nullable=True),
)

# A user owns bots, and is either one person or a team.
users = sa.Table(
    "users",
    metadata,
    _id(),
    _column("name", sa.Text),
    _column("key", sa.Text, unique=True),
    _column("token_hash", sa.Text, unique=True, nullable=True),
    _column("disabled", sa.Boolean, default=False),
    _column("created", Timestamp, default=now),
    # A reference user is the organiser's. Its bots are rated, but do not compete.
    _column("reference", sa.Boolean, server_default=sa.false()),
    # Staff are reference users who may also see and manage the teams.
    _column("staff", sa.Boolean, server_default=sa.false()),
    _column("extended_to", Timestamp, nullable=True),
)

# Members are the people in a team. Their names and addresses are never public.
members = sa.Table(
    "members",
    metadata,
    _id(),
    _column("user_id", sa.Integer, sa.ForeignKey("users.id")),
    _column("name", sa.Text),
    _column("email", sa.Text),
    _column("token_hash", sa.Text, unique=True),
    # The details are the roster's other columns, by their titles.
    _column("details", sa.JSON, server_default="{}"),
    _column("moves", sa.JSON, server_default="[]"),  # `Member` explains this one.
)

# The history says who changed what. It names members, so only the staff may see it.
history = sa.Table(
    "history",
    metadata,
    _id(),
    _column("at", Timestamp, default=now),
    _column("user_id", sa.Integer, sa.ForeignKey("users.id"), nullable=True),
    _column("actor", sa.Text),
    _column("action", sa.Text),
    _column("subject", sa.Text),
    sa.Index(None, "user_id", "action"),
)

# The attempts to upload in the last hour are kept for the rate limit.
uploads = sa.Table(
    "uploads",
    metadata,
    _id(),
    _column("user_id", sa.Integer, sa.ForeignKey("users.id")),
    _column("at", Timestamp, default=now),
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
    _column("line_tables", sa.Integer, server_default="0"),  # `BotSpec` explains this one.
    # The size is in bytes. It is 0 for a failed version whose files an earlier release deleted.
    _column("size", sa.BigInteger),
    _column("submitted", Timestamp, default=now),
    _column("status", EnumText(Status)),
    # The current version of a bot is the one that is on the boards.
    _column("current", sa.Boolean, default=False),
    # While a version qualifies, this is when its owner asked for it to become current.
    _column("wanted", Timestamp, nullable=True),
    _column("reason", sa.Text, default=""),
    _column("log", sa.LargeBinary, nullable=True),
    # Forfeits up to this match no longer count towards benching the version.
    _column("forgiven_match_id", sa.Integer, default=0),
    # The version came back after this match was scheduled, so only later matches rate it.
    _column("fresh_after", sa.Integer, server_default="0"),
    # The owner has chosen this version for the final, instead of the newest.
    _column("chosen", sa.Boolean, server_default=sa.false()),
    # Recent matches waited this long for the version to start, and for its moves in one game.
    _column("start_seconds", sa.Double, nullable=True),
    _column("game_seconds", sa.Double, nullable=True),
    # The owner wrote this note for their own use.
    _column("note", sa.Text, server_default=""),
    sa.UniqueConstraint("bot_id", "number"),
    sa.UniqueConstraint("bot_id", "digest"),
)

matches = sa.Table(
    "matches",
    metadata,
    _id(),
    _column("state", EnumText(MatchState)),
    _column("seats", sa.Integer),
    _column("games", sa.Integer),
    _column("seed", sa.Text),
    _column("scheduled", Timestamp, default=now),
    _column("finished", Timestamp, nullable=True),
    _column("note", sa.Text, default=""),
    # The sums are all that the ratings need of a match: see `ratings.sums`.
    _column("sums", sa.LargeBinary, nullable=True),
    # The match is void, and its games have been taken out of its bots' rating charts.
    _column("redrawn", sa.Boolean, server_default=sa.false()),
    sa.Index(None, "state", "seats"),
)
BY_END = matches.c.finished, matches.c.id

# The games have a table of their own, so that listing matches reads no moves.
match_games = sa.Table(
    "match_games",
    metadata,
    _column("match_id", sa.Integer, sa.ForeignKey("matches.id"), primary_key=True),
    _column("packed", sa.LargeBinary),
)

# Each bot of a match has a row here. A team's entry in the final is in `final_entries`.
entries = sa.Table(
    "entries",
    metadata,
    _column("match_id", sa.Integer, sa.ForeignKey("matches.id"), primary_key=True),
    # The bot's index among the match's bots. It is neither a seat nor a place in the standings.
    _column("place", sa.Integer, primary_key=True),
    _column("version_id", sa.Integer, sa.ForeignKey("versions.id")),
    _column("loss_twelfths", sa.Integer, nullable=True),
    _column("forfeits", sa.Integer, default=0),
    _column("causes", sa.JSON(none_as_null=True), nullable=True),
    _column("think_median_ms", sa.Double, nullable=True),
    _column("think_worst_ms", sa.Double, nullable=True),
    # These two hold the version's rating just after the match, if that was fitted.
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

# These matches have finished, but `ratings` does not include them yet.
unrated = sa.Table(
    "unrated",
    metadata,
    _column("match_id", sa.Integer, sa.ForeignKey("matches.id"), primary_key=True),
)

# This table holds the latest fit. It lags the matches by a moment, and readers allow for that.
ratings = sa.Table(
    "ratings",
    metadata,
    _column("seats", sa.Integer, primary_key=True),
    _column("version_id", sa.Integer, sa.ForeignKey("versions.id"), primary_key=True),
    _column("elo", sa.Double),
    _column("margin", sa.Double),
    _column("games", sa.Integer),
    _column("forfeits", sa.Integer),
    # This is what `versions.fresh_after` was at the time of the fit.
    _column("fresh_after", sa.Integer, server_default="0"),
    _column("rank", sa.Integer, nullable=True),
    _column("best_rank", sa.Integer, nullable=True),
    _column("worst_rank", sa.Integer, nullable=True),
)

# A challenge is an unrated match that only its owner sees.
challenges = sa.Table(
    "challenges",
    metadata,
    _id(),
    _column("user_id", sa.Integer, sa.ForeignKey("users.id")),
    _column("created", Timestamp, default=now),
    _column("state", EnumText(ChallengeState), default=ChallengeState.WAITING),
    _column("form", sa.Text),  # This identifies the web form that asked for it, if one did.
    # The bots are named in order. The first is the upload if there is one, and the rest versions.
    _column("bots", sa.JSON),
    _column("version_ids", sa.JSON),
    _column("upload", sa.JSON(none_as_null=True), nullable=True),
    _column("seed", sa.Text),
    _column("games", sa.Integer),
    _column("played", sa.Integer, default=0),
    _column("reason", sa.Text, default=""),
    _column("summary", sa.JSON(none_as_null=True), nullable=True),
    _column("log", sa.LargeBinary, nullable=True),
    _column("records", sa.LargeBinary, nullable=True),
)

# A friendly is a visitor's game. `StoredFriendly` explains the columns.
friendlies = sa.Table(
    "friendlies",
    metadata,
    _id(),
    _column("key", sa.Text, unique=True),
    _column("started", Timestamp),
    _column("rivals", sa.JSON),
    _column("ending", sa.Text),
    _column("record", sa.Text, nullable=True),
)

# Finals have their own tables, so no ladder query can show them.
finals = sa.Table(
    "finals",
    metadata,
    _column("name", sa.Text, primary_key=True),
    _column("frozen", Timestamp),
    # The plan and the results are JSON, kept as the exact text that was hashed.
    _column("plan", sa.Text),
    _column("results", sa.Text, nullable=True),
    # This is the time spent playing, over all runs of the command.
    _column("seconds", sa.Double, default=0),
    _column("published", Timestamp, nullable=True),
)

# The plan's entries come first, and then the bots of its pass marks.
final_entries = sa.Table(
    "final_entries",
    metadata,
    *_numbered_in_a_final(),
    _column("version_id", sa.Integer, sa.ForeignKey("versions.id")),
)

final_matches = sa.Table(
    "final_matches",
    metadata,
    *_numbered_in_a_final(),
    _column("round", sa.Integer),
    # A line-up is a list of numbers from `final_entries`.
    _column("lineup", sa.JSON),
    _column("games", sa.Integer),
    # The remaining columns are null until the match is played.
    _column("sums", sa.LargeBinary, nullable=True),
    # This many games ended because a bot did not start.
    _column("unstarted", sa.Integer, nullable=True),
)

final_games = sa.Table(
    "final_games",
    metadata,
    *_numbered_in_a_final(),
    # The games are kept as a gzipped record file, so no later version can write them differently.
    _column("records", sa.LargeBinary),
    # The logs are those of the entries that forfeited, keyed by their numbers.
    _column("logs", sa.JSON),
)

amendments = sa.Table(
    "amendments",
    metadata,
    _id(),
    _column("final", sa.Text, sa.ForeignKey("finals.name")),
    _column("at", Timestamp, default=now),
    _column("entry", sa.Integer),
    # False takes a disqualification back.
    _column("disqualified", sa.Boolean),
    _column("reason", sa.Text),
)
