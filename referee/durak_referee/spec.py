"""The plain data that goes into a match."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from durak_rules.cards import Card

DEFAULT_TABLES = 1024
MAX_TABLES = 1024  # This keeps a batch well under gRPC's usual limit of 4 MiB.
ALL_BOTS = range(4)
"""The indexes of all the bots at any table."""
HOUSE_BOTS = {"random": 1, "greedy": 1, "heuristic": 1, "search": 1, "champion": 1}
"""The bots from weakest to strongest, with revisions. When a bot's play changes, raise its
revision, and ladders rate a new version."""
RESERVED_NAMES = HOUSE_BOTS.keys() - {"champion"}
"""No local bot may go by these names. People like to call their own best bot the champion."""


class BotKind(StrEnum):
    HOUSE = "house"
    FILES = "files"
    COMMAND = "command"


class FileSnapshot(NamedTuple):
    """The state of one of a bot's files when a run began."""

    path: Path
    size: int
    changed_ns: int
    digest: str = ""
    """This is set for a file whose content must not change during the run."""


@dataclass(frozen=True)
class Sandbox:
    memory_mb: int = 1024
    processes: int = 128
    """Threads count as processes."""
    scratch_mb: int = 64
    hidden: tuple[str, ...] = ()
    """The folders that stay out of sight even if they lie inside a language runtime."""


@dataclass(frozen=True)
class BotSpec:
    name: str
    kind: BotKind
    run: tuple[str, ...]
    folder: str = "/"
    """The bot's working directory."""
    files: tuple[str, ...] = ()
    """The patterns of the files in `folder` that make up the bot. With none, all files do."""
    is_one_file: bool = False
    arguments: tuple[str, ...] = ()
    """The last words of `run`, if the user added them on the command line."""
    line_tables: int = 0
    """How many games the bot plays at once if it speaks lines, or 0 if it speaks gRPC."""
    qualified: bool = False
    """The bot has started before, so a failed start forfeits instead of calling the match off."""
    sources: tuple[Path, ...] = ()
    """The author's files that the bot is known to be made of, even if it runs from a copy."""
    snapshots: tuple[FileSnapshot, ...] = ()
    """The state of the bot's files, unless it runs from a copy."""
    broken: str = ""
    """Why the bot's files make no bot, if it is entered all the same."""
    left_out: tuple[str, ...] = ()
    """The names with a leading dot that this copy lacks, because `files` does not list them."""
    sandbox: Sandbox | None = None
    """The sandbox of somebody else's bot. It applies unless the match has one for all bots."""
    original: "BotSpec | None" = None
    """The bot that the user named, if this is a copy of it."""


@dataclass(frozen=True)
class TimeControl:
    bank_ms: int = 10_000
    move_ms: int = 100


@dataclass(frozen=True, kw_only=True)
class PlaySettings:
    """The settings by which games are played, whoever plays them and on whichever deals."""

    tables: int = DEFAULT_TABLES
    time_control: TimeControl | None = TimeControl()
    start_seconds: float = 30.0
    restarts: int = 3
    """How often in a row a bot is restarted. Finishing a game gives all its restarts back."""
    forfeit_no_start: bool = False
    """If set, a bot whose first start fails loses all its games instead of calling them off."""
    sandbox: Sandbox | None = None
    tcp: bool = False
    """If set, bots connect over loopback TCP instead of a Unix socket."""
    notes_of: Container[int] = ()
    """The indexes of the bots whose notes on their moves are kept."""


class LineupNumber(NamedTuple):
    """Numbers a line-up among all those that play the same deals and share a record file."""

    number: int
    total: int


ONLY_LINEUP = LineupNumber(0, 1)


class Rematch(NamedTuple):
    """A recorded game, to be dealt again."""

    deck: "tuple[Card, ...]"
    seating: tuple[int, ...]
    origin: tuple[str, int, int] | None
    """The record's seed, deal and leg, which give each turn the random seed that it had."""


@dataclass(frozen=True)
class MatchSpec(PlaySettings):
    bots: tuple[BotSpec, ...]
    seed: str
    deals: range
    mirrored: bool = True
    only_leg: int | None = None
    """If set, only this leg of a mirrored match is played, so that others can run elsewhere."""
    lineup: LineupNumber = ONLY_LINEUP
    logs: tuple[Path, ...] = ()
    """If set, all output of each bot is added to its file here."""
    in_background: bool = False
    """If set, the match runs at a lower priority than its caller."""
    rematches: Mapping[int, Sequence[Rematch]] = field(default_factory=dict)
    """If set, these are each deal's games, one for each leg, and the seed deals none."""

    @property
    def names(self) -> list[str]:
        return [bot.name for bot in self.bots]

    @property
    def legs(self) -> tuple[int, ...]:
        if self.only_leg is not None:
            return (self.only_leg,)
        return tuple(range(max(map(self.games_of, self.rematches or [0]))))

    @property
    def games(self) -> int:
        """The number of games in all legs together."""
        return sum(map(len, self.rematches.values())) or len(self.deals) * self.games_of(0)

    def games_of(self, deal: int) -> int:
        """Returns how often a deal is played, in all legs together."""
        if self.rematches:
            return len(self.rematches[deal])
        return len(self.bots) if self.mirrored else 1
