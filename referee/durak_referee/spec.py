"""The plain data that goes into a match."""

from dataclasses import dataclass
from enum import StrEnum

DEFAULT_TABLES = 1024
MAX_TABLES = 1024  # keeps a batch well under gRPC's usual limit of 4 MiB


class BotKind(StrEnum):
    HOUSE = "house"
    FILES = "files"
    COMMAND = "command"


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
    qualified: bool = False
    """It has started before, so a failure to start forfeits instead of calling the match off."""


@dataclass(frozen=True)
class TimeControl:
    bank_ms: int = 10_000
    move_ms: int = 100


@dataclass(frozen=True)
class Sandbox:
    memory_mb: int = 1024
    processes: int = 128
    """Threads count too."""
    scratch_mb: int = 64
    hidden: tuple[str, ...] = ()
    """Folders that stay out of sight even if they lie inside a language runtime."""


@dataclass(frozen=True)
class MatchSpec:
    bots: tuple[BotSpec, ...]
    seed: str
    deals: range
    mirrored: bool = True
    only_leg: int | None = None
    """Set to play one leg of a mirrored match, so that the others can run elsewhere."""
    tables: int = DEFAULT_TABLES
    time_control: TimeControl | None = TimeControl()
    start_seconds: float = 30.0
    restarts: int = 3
    """In a row: a game that the bot sees through gives them back."""
    sandbox: Sandbox | None = None
    in_background: bool = False
    """Run at a lower priority than the caller."""
    tcp: bool = False
    """Use loopback TCP even where there are Unix sockets."""

    @property
    def legs(self) -> tuple[int, ...]:
        if self.only_leg is not None:
            return (self.only_leg,)
        return tuple(range(len(self.bots) if self.mirrored else 1))
