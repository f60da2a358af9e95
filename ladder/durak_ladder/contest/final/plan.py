"""Defines what is fixed before a final's first game. Its hash is the organiser's commitment."""

import hashlib
import json
from datetime import datetime, timezone
from typing import Self

from pydantic import BaseModel

from durak_ladder.deadline import zone_of
from durak_ladder.names import label
from durak_ladder.store.bots.versions import BotVersion
from durak_ladder.store.db.schema import HOUSE, SEASON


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
        """Returns the entry's name in records."""
        return label(self.name, self.version, self.team == HOUSE)


class PassMark(BaseModel, frozen=True):
    bot: Finalist
    score: float
    """To pass, an entry must not lose this share of its games against the bot."""


class FrozenLimits(BaseModel, frozen=True):
    """These fields have the same names and meanings as in `Settings`."""

    sandbox: bool
    bank_ms: int
    move_ms: int
    memory_mb: int
    processes: int
    scratch_mb: int


class Plan(BaseModel, frozen=True):
    title: str
    name: str = SEASON
    frozen: datetime
    """This time has the deadline's offset, and the final's pages show all times with it."""
    seed: str
    seats: int
    places: int
    games: int | None
    hours: float | None
    """The budget is either `games` or `hours`, and the other one is None."""
    opening_games: int
    match_games: int
    limits: FrozenLimits
    entries: list[Finalist]
    marks: list[PassMark] = []
    discarded: list[str]
    """Earlier finals' commitments are listed, so nobody can quietly retry until a result suits."""

    @property
    def zone(self) -> timezone:
        return zone_of(self.frozen)

    @property
    def bots(self) -> list[Finalist]:
        """A line-up's numbers are indexes into this list."""
        return [*self.entries, *(mark.bot for mark in self.marks)]

    @property
    def teams(self) -> list[int]:
        return [number for number, entry in enumerate(self.entries) if entry.competes]

    def seed_of(self, match: int) -> str:
        return sha256(f"durak/final/{match}/{self.seed}")


def canonical(value: object) -> str:
    """Returns JSON in the one spelling that is hashed."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
