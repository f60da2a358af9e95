"""All that decides a tournament's games, as saved, and how two such sets differ."""

import json
import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from durak_referee.bots import HOUSE_BOTS
from durak_referee.errors import ArenaError
from durak_referee.packing import file_digest, files_of
from durak_referee.spec import BotKind, BotSpec
from durak_referee.text import one_line

FORMAT = 1
MOST_FILES_NAMED = 5

Flags = dict[str, int | bool]


@dataclass(frozen=True)
class Entrant:
    """What tells one build of a bot from another."""

    name: str
    revision: int | None
    """Of a house bot."""
    run: list[str]
    files: dict[str, str]
    """The SHA-256 of each."""


@dataclass(frozen=True)
class Settings:
    seed: str
    flags: Flags
    bots: list[Entrant]

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n"

    @staticmethod
    def read(path: Path) -> "Settings":
        try:
            fields = json.loads(path.read_bytes())
            if fields["format"] > FORMAT:
                raise ArenaError(
                    f"{path} has format {fields['format']}, and this version reads format "
                    f"{FORMAT}: upgrade durak-arena"
                )
            bots = [Entrant(**bot) for bot in fields["bots"]]
            kinds = [(fields["seed"], str), (fields["flags"], dict)]
            for bot in bots:
                kinds += [(bot.name, str), (bot.files, dict), (bot.run, list)]
                kinds += [(word, str) for word in bot.run]
            if all(isinstance(value, kind) for value, kind in kinds):
                return Settings(fields["seed"], fields["flags"], bots)
        except (ValueError, KeyError, TypeError, RecursionError):
            pass
        raise ArenaError(
            f"{path} does not hold a tournament's settings: name another folder with --out"
        )

    def changes_since(self, old: "Settings") -> Iterator[str]:
        if self.seed != old.seed:
            yield f"--seed was {one_line(old.seed)}, and is now {one_line(self.seed)}"
        for flag, value in self.flags.items():
            if (was := old.flags.get(flag)) != value:
                yield f"--{flag} was {_shown(was)}, and is now {_shown(value)}"
        before, now = (", ".join(bot.name for bot in side.bots) for side in (old, self))
        if before != now or len(old.bots) != len(self.bots):
            yield one_line(f"the bots were {before}, and are now {now}")
            return
        for earlier, bot in zip(old.bots, self.bots, strict=True):
            if change := _change(earlier, bot):
                yield one_line(f"{bot.name} has changed: {change}")


def entrant(bot: BotSpec, is_output: Callable[[Path], bool]) -> Entrant:
    """`is_output` picks the files that the tournament writes, which may lie in a bot's folder."""
    if bot.kind is BotKind.HOUSE:
        return Entrant(bot.name, HOUSE_BOTS[bot.run[-1]], [], {})
    try:
        if bot.kind is BotKind.FILES:
            paths = {path.relative_to(bot.folder).as_posix(): path for path in files_of(bot)}
        else:
            paths = _named_files(bot.run, bot.folder)
        files = {name: file_digest(path) for name, path in paths.items() if not is_output(path)}
    except OSError as error:
        raise ArenaError(f"cannot read {error.filename}: {error.strerror}") from None
    return Entrant(bot.name, None, list(bot.run), files)


def _named_files(words: Sequence[str], folder: str) -> dict[str, Path]:
    names = [*words, *(word.partition("=")[2] for word in words)]  # as in --model=weights.npz
    return {name: Path(folder, name) for name in names if os.path.isfile(Path(folder, name))}


def _shown(value: object) -> str:
    return "on" if value is True else "off" if value is False else one_line(str(value))


def _change(old: Entrant, new: Entrant) -> str | None:
    if old.revision != new.revision:
        was, now = (
            f"revision {bot.revision} of the house bot" if bot.revision else "a bot of yours"
            for bot in (old, new)
        )
        return f"it was {was}, and is now {now}"
    if old.run != new.run:
        return f"its command was `{shlex.join(old.run)}`, and is now `{shlex.join(new.run)}`"
    changes = [
        f"{name} "
        + ("is new" if name not in old.files else "differs" if name in new.files else "is gone")
        for name in sorted(old.files | new.files)
        if old.files.get(name) != new.files.get(name)
    ]
    if len(changes) > MOST_FILES_NAMED:
        changes[MOST_FILES_NAMED:] = [f"and {len(changes) - MOST_FILES_NAMED} more"]
    return ", ".join(changes) or None
