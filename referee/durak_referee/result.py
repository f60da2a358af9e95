"""The plain data that comes out of a match."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from durak_referee.spec import Rematch
from durak_rules import MOVES, Outcome
from durak_rules.deals import deck_for
from durak_rules.records import Record

HEAD_BYTES = 16 * 1024
TAIL_BYTES = 48 * 1024
_STEPS = 16  # Each doubling of think time has this many buckets, so medians are within 2%.


class Cause(StrEnum):
    """The kinds of forfeit. Stored games and JSON hold these values, so they must never change."""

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
        """Returns one line. Of a traceback it takes the last, which names the exception."""
        lines = [line for line in self.detail.splitlines() if line.strip()] or ["no reason given"]
        return f"{self.cause}: {lines[-1 if lines[0].startswith('Traceback') else 0][:400]}"


LEFT = Fault(Cause.RESIGNED, "left the game")
"""The fault of a person who gives up."""


class Game(NamedTuple):
    deal: int
    leg: int
    seating: tuple[int, ...]
    """For each seat, the index of the bot that sits there."""
    moves: bytes
    """Each byte is an index into `MOVES`."""
    outcome: Outcome
    fault: Fault | None
    part: int | None = None
    """The first deal of the game's part of a local run. It is set once that part has a forfeit."""
    notes: Mapping[int, str] | None = None
    """The bots' notes, by the number of their move, from 1."""
    rematch: Rematch | None = None

    def players(self, names: Sequence[str]) -> tuple[str, ...]:
        """Puts the names of the match's bots in the order of this game's seats."""
        return tuple(names[bot] for bot in self.seating)

    def record(self, seed: str, names: Sequence[str]) -> Record:
        again, origin = self.rematch, (seed, self.deal, self.leg)
        deck_seed, deal, leg = (again.origin or (None, None, None)) if again else origin
        return Record(
            players=self.players(names),
            deck=again.deck if again else deck_for(seed, self.deal),
            moves=tuple(map(MOVES.__getitem__, self.moves)),
            outcome=self.outcome,
            seed=deck_seed,
            deal=deal,
            leg=leg,
            cause=str(self.fault) if self.fault else None,
            part=self.part,
            notes=self.notes or {},
        )


class Log:
    """Keeps the beginning and the end of a bot's output, where failed starts and crashes show."""

    def __init__(self) -> None:
        self.size = 0
        self._head = b""
        self._tail = b""
        self.also_to: Callable[[bytes], None] | None = None

    def write(self, data: bytes) -> None:
        if self.also_to:
            self.also_to(data)
        self.size += len(data)
        room = HEAD_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-TAIL_BYTES:]

    def extend(self, other: "Log") -> None:
        size = self.size + other.size
        self.write(other._head + other._tail)
        self.size = size

    def text(self) -> str:
        cut = self.size - len(self._head) - len(self._tail)
        gap = f"\n[... {cut:,} bytes cut ...]\n".encode() if cut else b""
        return (self._head + gap + self._tail).decode(errors="replace")

    def end(self) -> str:
        return last_lines(self.text())


def last_lines(text: str) -> str:
    return "\n".join(text[-3000:].strip("\n").splitlines()[-20:])


@dataclass
class ThinkTime:
    """Counts a bot's time for each turn. The turns of one reply share its wait equally."""

    worst: float = 0.0
    """The longest wait for a reply, in seconds."""
    _turns: Counter[int] = field(default_factory=Counter)

    def record(self, seconds: float, turns: int) -> None:
        if seconds > self.worst:
            self.worst = seconds
        self._turns[round(_STEPS * math.log2(seconds / turns + 1e-9))] += turns

    def add(self, other: "ThinkTime") -> None:
        self.worst = max(self.worst, other.worst)
        self._turns.update(other._turns)

    @property
    def median(self) -> float:
        left = self._turns.total() / 2
        for step in sorted(self._turns):
            left -= self._turns[step]
            if left <= 0:
                return min(self.worst, math.pow(2, step / _STEPS))
        return 0.0


@dataclass
class BotReport:
    log: Log = field(default_factory=Log)
    restarts: int = 0
    think_time: ThinkTime = field(default_factory=ThinkTime)
    start_seconds: float = 0.0
    """The longest time from the start of a process to its hello."""
    awaited_seconds: float = 0.0
    """The total time in which the bot was starting or owed an answer."""
    peak_memory: int = 0
    """The most bytes that all its processes held at once."""
    tables: int = 0
    """How many games at once its hello asked for, or 0 if it never sent one."""
    left: bool | None = None
    """Whether the bot ever exited by itself after play, or None if it never got that far."""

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
    """The games in the order of deals and legs, unless they were passed to `on_games` instead."""
    bots: list[BotReport]
