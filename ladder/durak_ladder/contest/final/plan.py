"""All that is fixed before a final's first game. Its hash is the organiser's commitment."""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime
from typing import Self

import sqlalchemy as sa
from pydantic import BaseModel

from durak_ladder.names import label
from durak_ladder.store.bots import choices, versions
from durak_ladder.store.bots.versions import BotVersion
from durak_ladder.store.db.schema import HOUSE
from durak_referee.errors import ArenaError

MAX_ENTRIES = 1000
FILLERS = ("greedy", "heuristic")


class Finalist(BaseModel, frozen=True):
    team: str
    name: str
    version: int
    digest: str
    competes: bool

    @classmethod
    def of(cls, version: BotVersion) -> Self:
        return cls(
            team=version.owner,
            name=version.name,
            version=version.number,
            digest=version.digest,
            competes=version.competes,
        )

    @property
    def label(self) -> str:
        """Its name in records."""
        return label(self.name, self.version, self.team == HOUSE)


class FrozenLimits(BaseModel, frozen=True):
    """Named as in `Settings`."""

    sandbox: bool
    bank_ms: int
    move_ms: int
    memory_mb: int
    processes: int
    scratch_mb: int


class Plan(BaseModel, frozen=True):
    title: str
    frozen: datetime
    seed: str
    seats: int
    places: int
    games: int | None
    hours: float | None
    """One of the two is the budget."""
    opening_games: int
    match_games: int
    limits: FrozenLimits
    entries: list[Finalist]
    discarded: list[str]
    """The commitments of earlier finals, so that nobody can quietly try until a result suits."""

    @property
    def teams(self) -> list[int]:
        return [number for number, entry in enumerate(self.entries) if entry.competes]

    def seed_of(self, match: int) -> str:
        return sha256(f"durak/final/{match}/{self.seed}")


def field(db: sa.Connection, seats: int) -> Sequence[BotVersion]:
    """Each team's entry, and then the yardsticks."""
    teams = sorted(choices.entries(db).values(), key=lambda version: version.owner_id)
    if len(teams) < 2:
        raise ArenaError(
            f"a final needs two teams with a bot, and there are {len(teams)}: "
            "`durak status` lists those without one"
        )
    playing = versions.playing(db)
    entered = [*teams, *(version for version in playing if version.reference)]
    if seats > 2 and len(entered) < seats + 2:  # or one bot that fails would leave no full table
        entered += [version for version in playing if version.is_house and version.name in FILLERS]
    if not seats <= len(entered) <= MAX_ENTRIES:
        raise ArenaError(
            f"a final at {seats} seats is for {seats} to {MAX_ENTRIES:,} bots, not {len(entered):,}"
        )
    return entered


def canonical(value: object) -> str:
    """The one spelling of JSON that is hashed."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
