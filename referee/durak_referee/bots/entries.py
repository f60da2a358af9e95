"""Recognises folders that hold a team's bot, in a ladder's data or in an export from it."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from durak_referee.bots.manifest import MANIFEST, find_manifest, read_manifest
from durak_referee.bots.packing import file_bot, files_of, tidy
from durak_referee.config_files import read_toml
from durak_referee.errors import BotError
from durak_referee.spec import BotSpec

MARK = ".durak-entry"
_WARNING = "This bot is somebody else's. While this file is here, durak runs it in the sandbox."
_STORED = re.compile(r".*/bots/[0-9a-f]{64}", re.DOTALL)


def write_entry(stored: Path, folder: Path, name: str, run: Sequence[str]) -> None:
    """Copies a version's files to the new `folder`, as a BOT that is marked as a stranger's."""
    import tomlkit

    shutil.copytree(stored, folder, ignore=lambda _, names: [n for n in names if n.lower() == MARK])
    if not find_manifest(folder):
        manifest = tomlkit.dumps({"name": name, "run": shlex.join(run)})
        (folder / MANIFEST).write_text(manifest, encoding="utf-8")
    (folder / MARK).write_text(f"# {_WARNING}\n{tomlkit.dumps({'name': name})}", encoding="utf-8")


def entry_folder(path: Path) -> Path | None:
    """Returns the team's folder that `path` is or lies in, if there is one."""
    if os.path.exists(path):
        real = Path(os.path.realpath(path))
        for folder in (real, *real.parents):
            if os.path.lexists(folder / MARK) or _STORED.fullmatch(str(folder)):
                return folder
    return None


def entry_bot(path: Path, folder: Path) -> BotSpec:
    """Returns the team's bot, or the other program in its `folder` that `path` names."""
    path = path.resolve()
    if path.is_file() and not find_manifest(folder):
        return file_bot(path)
    bot = read_manifest(folder, folder.name)
    if path in (folder, find_manifest(folder), *(folder / word for word in bot.run)):
        # Many teams keep a kit's name in bot.toml, but a name on the ladder is one team's alone.
        name = (folder / MARK).is_file() and read_toml(folder / MARK).get("name")
        return replace(bot, name=str(name or bot.name))
    if path.is_dir():
        return read_manifest(path, path.name)
    run = (str(path.relative_to(folder)),)
    return replace(bot, name=path.stem, run=run, files=(), line_tables=0)


def entry_copy(bot: BotSpec, scratch: Path) -> BotSpec:
    """Copies an entry for the sandbox. Unlike an upload, it keeps every stored file."""
    try:
        for path in files_of(bot):
            if not path.resolve().is_relative_to(Path(bot.folder).resolve()):
                raise BotError(f"{path} is a link out of the bot's folder: delete it")
            target = scratch / path.relative_to(bot.folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)
        tidy(scratch, bot.run[0])
    except OSError as error:
        raise BotError(f"cannot copy {error.filename or bot.name}: {error.strerror}") from None
    return replace(bot, folder=str(scratch))
