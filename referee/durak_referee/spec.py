"""The plain data that goes into a match."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

DEFAULT_TABLES = 1024
MAX_TABLES = 1024  # keeps a batch well under gRPC's usual limit of 4 MiB
HOUSE_BOTS = {"random": 1, "greedy": 1, "heuristic": 1, "search": 1}
"""Raise a bot's revision when its play changes, and ladders rate it as a new version."""


class BotKind(StrEnum):
    HOUSE = "house"
    FILES = "files"
    COMMAND = "command"


class Stamp(NamedTuple):
    """A file as it was when a run began."""

    path: Path
    size: int
    changed_ns: int
    digest: str = ""
    """Set if the run must stop once the content is another."""


@dataclass(frozen=True)
class Sandbox:
    memory_mb: int = 1024
    processes: int = 128
    """Threads count too."""
    scratch_mb: int = 64
    hidden: tuple[str, ...] = ()
    """Folders that stay out of sight even if they lie inside a language runtime."""


@dataclass(frozen=True)
class BotSpec:
    name: str
    kind: BotKind
    run: tuple[str, ...]
    folder: str = "/"
    """Where it runs."""
    files: tuple[str, ...] = ()
    """Which files of the folder are the bot; empty means all."""
    is_one_file: bool = False
    arguments: tuple[str, ...] = ()
    """The last words of `run`, if they are the user's and not in its files."""
    line_tables: int = 0
    """How many games it takes at once if it speaks the line protocol; 0 if it speaks gRPC."""
    qualified: bool = False
    """It has started before, so a failure to start forfeits instead of calling the match off."""
    sources: tuple[Path, ...] = ()
    """The author's files that it is known to be made of, also if it runs from a copy."""
    stamps: tuple[Stamp, ...] = ()
    """Of its files, unless it runs from a copy."""
    broken: str = ""
    """Why its files make no bot, if it is entered all the same."""
    left_out: tuple[str, ...] = ()
    """The dot-names that were dropped on the way to this copy, as `files` does not name them."""
    sandbox: Sandbox | None = None
    """Set if it is somebody else's. It runs in this one when the match has no sandbox for all."""
    original: "BotSpec | None" = None
    """What the user named, if this is a copy of it."""


@dataclass(frozen=True)
class TimeControl:
    bank_ms: int = 10_000
    move_ms: int = 100


@dataclass(frozen=True, kw_only=True)
class Terms:
    """How games are played, whoever plays them and on whichever deals."""

    tables: int = DEFAULT_TABLES
    time_control: TimeControl | None = TimeControl()
    start_seconds: float = 30.0
    restarts: int = 3
    """In a row: a game that the bot sees through gives them back."""
    forfeit_no_start: bool = False
    """A bot that does not start at first loses all its games, and calls nothing off."""
    sandbox: Sandbox | None = None
    tcp: bool = False
    """Use loopback TCP even where there are Unix sockets."""


class LineupNumber(NamedTuple):
    """Which of the line-ups that play the same deals, and share a record."""

    number: int
    of: int


ONLY_LINEUP = LineupNumber(0, 1)


@dataclass(frozen=True)
class MatchSpec(Terms):
    bots: tuple[BotSpec, ...]
    seed: str
    deals: range
    mirrored: bool = True
    only_leg: int | None = None
    """Set to play one leg of a mirrored match, so that the others can run elsewhere."""
    lineup: LineupNumber = ONLY_LINEUP
    logs: tuple[Path, ...] = ()
    """If set, a file on this machine for each bot, to which all its output is added."""
    in_background: bool = False
    """Run at a lower priority than the caller."""

    @property
    def names(self) -> list[str]:
        return [bot.name for bot in self.bots]

    @property
    def legs(self) -> tuple[int, ...]:
        if self.only_leg is not None:
            return (self.only_leg,)
        return tuple(range(len(self.bots) if self.mirrored else 1))
