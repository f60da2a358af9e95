"""Saves all that decides a tournament's games, and says what has changed since."""

import json
import os
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator

from durak_ladder.local.run_folder import ELSEWHERE
from durak_referee.bots.builds import file_digest
from durak_referee.bots.naming import is_same_name
from durak_referee.bots.packing import files_of
from durak_referee.bots.sources import imports_of, named_files
from durak_referee.config_files import RuleError, checked
from durak_referee.errors import ArenaError, BotError
from durak_referee.spec import HOUSE_BOTS, BotKind, BotSpec, Sandbox
from durak_referee.text import one_line

FORMAT = 1
MOST_FILES_NAMED = 5


def _not_text(value: object) -> object:
    if isinstance(value, str):
        raise RuleError("must be written without quotes")
    return value


# Any equal value is accepted, such as 200.0 from a program that rewrote the JSON.
Number = Annotated[int, BeforeValidator(_not_text)]
Switch = Annotated[bool, BeforeValidator(_not_text)]


def _with_dashes(name: str) -> str:
    return name.replace("_", "-")


class Flags(BaseModel, frozen=True, alias_generator=_with_dashes, validate_by_name=True):
    seats: Number
    deals: Number
    gauntlet: Switch
    no_mirror: Switch
    move_time: Number
    bank: Number
    sandbox: Switch
    # --limits sets these. A folder that lacks them played with the defaults.
    memory_mb: Number = Sandbox.memory_mb
    processes: Number = Sandbox.processes
    scratch_mb: Number = Sandbox.scratch_mb


class Entrant(BaseModel, frozen=True, extra="forbid"):
    """What tells one build of a bot from another."""

    name: str
    revision: Number | None  # Only a house bot has a revision.
    run: list[str]
    files: dict[str, str]  # Each file's name maps to its SHA-256.
    imports: dict[str, str] = {}  # So does each module that it imports. Older folders list none.


class TournamentSettings(BaseModel, frozen=True):
    seed: str
    flags: Flags
    bots: list[Entrant]

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **self.model_dump(by_alias=True)}, indent=2) + "\n"

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            # Pydantic's own parser refuses the escapes of a file name that is not UTF-8.
            fields = json.loads(path.read_bytes())
            if fields["format"] > FORMAT:
                raise ArenaError(
                    f"{path} has format {fields['format']}, and this version reads format "
                    f"{FORMAT}: upgrade durak-arena"
                )
        except (ValueError, KeyError, TypeError, RecursionError):
            raise ArenaError(f"{path} does not hold a tournament's settings: {ELSEWHERE}") from None
        try:
            return checked(cls, fields, path)
        except ArenaError as error:
            raise ArenaError(f"{error}. Mend it, or {ELSEWHERE}") from None

    def changes_since(self, old: "TournamentSettings") -> Iterator[str]:
        if self.seed != old.seed:
            yield f"--seed was {one_line(old.seed)}, and is now {one_line(self.seed)}"
        for flag, value in self.flags:
            if (was := getattr(old.flags, flag)) != value:
                is_flag = Flags.model_fields[flag].is_required()
                name = f"--{_with_dashes(flag)}" if is_flag else f"the limit {flag}"
                yield f"{name} was {_shown(was)}, and is now {_shown(value)}"
        before, now = ([bot.name for bot in side.bots] for side in (old, self))
        if len(before) != len(now) or not all(map(is_same_name, before, now)):
            yield one_line(f"the bots were {', '.join(before)}, and are now {', '.join(now)}")
            return
        for earlier, bot in zip(old.bots, self.bots, strict=True):
            if change := _change(earlier, bot):
                yield one_line(f"{bot.name} has changed: {change}")


def entrant(bot: BotSpec, is_output: Callable[[Path], bool]) -> Entrant:
    """Identifies a bot's build. `is_output` picks the tournament's own files, to leave out."""
    if bot.original:  # In a staged copy, those files could not be told from the bot's own.
        try:
            return entrant(bot.original, is_output)
        except BotError:
            if not bot.broken:
                raise
    if bot.kind is BotKind.HOUSE:
        return Entrant(name=bot.name, revision=HOUSE_BOTS[bot.run[-1]], run=[], files={})
    if bot.broken:
        return Entrant(name=bot.name, revision=None, run=[], files={})
    try:
        if bot.kind is BotKind.FILES:
            paths = {path.relative_to(bot.folder).as_posix(): path for path in files_of(bot)}
        else:
            paths = named_files(bot)
        files = {name: file_digest(path) for name, path in paths.items() if not is_output(path)}
        beside = [path for path in imports_of(bot) if path not in paths.values()]
        imports = {os.path.relpath(path, bot.folder): file_digest(path) for path in beside}
    except OSError as error:
        raise ArenaError(f"cannot read {error.filename}: {error.strerror}") from None
    return Entrant(name=bot.name, revision=None, run=list(bot.run), files=files, imports=imports)


def _shown(value: object) -> str:
    return "on" if value is True else "off" if value is False else str(value)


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
    changes += [
        f"{name} differs" for name, was in old.imports.items() if new.imports.get(name, was) != was
    ]
    if len(changes) > MOST_FILES_NAMED:
        changes[MOST_FILES_NAMED:] = [f"and {len(changes) - MOST_FILES_NAMED} more"]
    return ", ".join(changes) or None
