"""The plain data that comes out of a match."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from durak_referee.log import Log
from durak_referee.spec import MatchSpec
from durak_referee.think_time import ThinkTime
from durak_rules import MOVES, Outcome
from durak_rules.deals import deck_for
from durak_rules.records import Record


class Cause(StrEnum):
    """The kinds of forfeit."""

    ILLEGAL = "illegal answer"
    RESIGNED = "resigned"
    CRASHED = "crashed"
    TIMEOUT = "timeout"
    PROTOCOL = "protocol error"
    CLOSED = "closed its stream"
    NO_START = "did not start"
    MEMORY = "memory limit"
    PROCESSES = "process limit"
    DISK = "disk limit"


class Fault(NamedTuple):
    cause: Cause
    detail: str

    def __str__(self) -> str:
        """One line. Of a stack trace that is the last, which names the exception."""
        lines = [line for line in self.detail.splitlines() if line.strip()] or ["no reason given"]
        return f"{self.cause}: {lines[-1 if lines[0].startswith('Traceback') else 0][:400]}"


class Game(NamedTuple):
    deal: int
    leg: int
    seating: tuple[int, ...]
    """For each seat, an index into the match's bots."""
    moves: bytes
    """Indexes into `MOVES`."""
    outcome: Outcome
    fault: Fault | None

    def players(self, spec: MatchSpec) -> tuple[str, ...]:
        return tuple(spec.bots[bot].name for bot in self.seating)

    def record(self, spec: MatchSpec) -> Record:
        return Record(
            players=self.players(spec),
            deck=deck_for(spec.seed, self.deal),
            moves=tuple(map(MOVES.__getitem__, self.moves)),
            outcome=self.outcome,
            seed=spec.seed,
            deal=self.deal,
            leg=self.leg,
            cause=str(self.fault) if self.fault else None,
        )


@dataclass
class BotReport:
    log: Log = field(default_factory=Log)
    restarts: int = 0
    think_time: ThinkTime = field(default_factory=ThinkTime)
    start_seconds: float = 0.0
    """The longest that it took from its start to its hello."""
    awaited_seconds: float = 0.0
    """For how long in all it was starting or owed an answer."""
    peak_memory: int = 0
    """In bytes, over all its processes."""
    tables: int = 0
    """How many games at once its hello asked for; 0 if it never sent one."""
    left: bool | None = None
    """Whether it ever exited by itself when play was over; None if it never got that far."""

    def add(self, other: "BotReport") -> None:
        self.log.extend(other.log)
        self.restarts += other.restarts
        self.think_time.add(other.think_time)
        self.start_seconds = max(self.start_seconds, other.start_seconds)
        self.awaited_seconds += other.awaited_seconds
        self.peak_memory = max(self.peak_memory, other.peak_memory)
        self.tables = max(self.tables, other.tables)
        if other.left is not None:
            self.left = self.left or other.left


@dataclass
class MatchResult:
    games: list[Game]
    """In the order of deals and legs. Empty if they were handed over while being played."""
    bots: list[BotReport]
