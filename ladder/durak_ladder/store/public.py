"""Defines what the public sees of a ladder. ladder.proto has the same fields, and explains them."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Standing:
    rank: int | None
    best_rank: int | None
    worst_rank: int | None
    name: str
    version: int
    owner: str
    elo: float
    low: float
    high: float
    games: int
    forfeit_rate: float
    status: str


@dataclass(frozen=True)
class Standings:
    seats: int
    standings: list[Standing]
    provisional_games: int
    waiting: bool


@dataclass(frozen=True)
class Rating:
    seats: int
    elo: float
    low: float
    high: float
    games: int
    forfeits: int


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    owner: str
    digest: str
    state: str
    reason: str
    submitted: datetime
    ratings: list[Rating]
    note: str


@dataclass(frozen=True)
class Entry:
    name: str
    version: int
    score: float | None
    forfeits: int


@dataclass(frozen=True)
class Match:
    id: int
    state: str
    games: int
    seed_hash: str
    seed: str
    scheduled: datetime
    finished: datetime | None
    entries: list[Entry]
    note: str


@dataclass(frozen=True, slots=True)
class Opponent:
    name: str
    version: int
    games: int
    score: float
    undecided: bool
