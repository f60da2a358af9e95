"""Finds out which of an author's files make up a bot."""

import ast
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from durak_referee.bots.builds import snapshot_of
from durak_referee.bots.manifest import MANIFEST
from durak_referee.bots.packing import files_of
from durak_referee.bots.programs import RUNTIMES, is_program
from durak_referee.errors import BotError
from durak_referee.spec import BotKind, BotSpec

_CODE = (*RUNTIMES, ".sh", ".so", ".dylib", ".class", ".wasm")


def with_sources(bot: BotSpec) -> BotSpec:
    if bot.kind is BotKind.HOUSE:
        return bot
    listed = _packed_files(bot) if _lists_files(bot) else []
    return replace(bot, sources=tuple({*named_files(bot).values(), *imports_of(bot), *listed}))


def with_snapshots(bot: BotSpec) -> BotSpec:
    """Notes the state of the bot's files. Only its code and its listed `files` must not change."""
    packed = _packed_files(bot) if bot.kind is BotKind.FILES else []
    listed = set(packed if _lists_files(bot) or bot.is_one_file else ())
    snapshots = []
    for path in sorted({*bot.sources, *packed}):
        with suppress(OSError, BotError):
            is_code = path.suffix.lower() in _CODE or is_program(path)
            # The manifest is not read again, and a file that the shell has just emptied is a log.
            if path.name.lower() != MANIFEST and (is_code or path.stat().st_size):
                snapshots.append(snapshot_of(path, must_stay=is_code or path in listed))
    return replace(bot, snapshots=tuple(snapshots))


def named_files(bot: BotSpec) -> dict[str, Path]:
    names = [*bot.run, *(word.partition("=")[2] for word in bot.run)]  # One may be --model=FILE.
    if bot.sandbox:  # A stranger's words must not make us read the user's files.
        names = [name for name in names if not name.startswith("/") and ".." not in name.split("/")]
    return {name: path for name in names if os.path.isfile(path := Path(bot.folder, name))}


def imports_of(bot: BotSpec) -> list[Path]:
    """Returns the modules and packages that a Python bot imports from its own folder."""
    if bot.sandbox:  # A stranger's source is not parsed outside the sandbox.
        return []
    found: set[Path] = set()
    for script in named_files(bot).values():
        if script.suffix.lower() == ".py":
            _follow(_imported_names(script), script.resolve().parent, found)
    if "-m" in bot.run:
        _follow(bot.run[bot.run.index("-m") + 1 :][:1], Path(bot.folder), found)
    return sorted(found)


def _follow(names: Iterable[str], folder: Path, found: set[Path]) -> None:
    for top in filter(str.isidentifier, {name.partition(".")[0] for name in names}):
        for pattern in (f"{top}.py", f"{top}.*so", f"{top}/**/*.py", f"{top}/**/*.so"):
            with suppress(OSError):
                fresh = set(folder.glob(pattern)) - found
                found |= fresh
                for path in fresh:
                    _follow(_imported_names(path) if path.suffix == ".py" else (), folder, found)


def _imported_names(script: Path) -> Iterator[str]:
    # Whatever is wrong with the file, Python says so when the bot starts.
    with suppress(OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(script.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module


def _lists_files(bot: BotSpec) -> bool:
    """Returns whether `files` picks out the bot. A pattern like `*` also matches its outputs."""
    return bool(bot.files) and {"*", ".", "./", "**", "**/*"}.isdisjoint(bot.files)


def _packed_files(bot: BotSpec) -> list[Path]:
    """Returns no files for a folder that cannot be packed, as it may still play where it is."""
    with suppress(BotError, OSError):
        return files_of(bot)
    return []
