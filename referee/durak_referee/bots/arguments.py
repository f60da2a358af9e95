"""Understands a BOT argument: a house bot, a file, a folder, an archive or a command line."""

import os
import shlex
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from durak_referee.bots.archives import is_archive
from durak_referee.bots.manifest import MANIFEST, read_manifest
from durak_referee.bots.packing import file_bot, pack, stage, unpacked_bot
from durak_referee.bots.programs import RUNTIMES, misnamed
from durak_referee.bots.sources import stamped, with_sources
from durak_referee.errors import BotError
from durak_referee.spec import BotKind, BotSpec

HOUSE_BOTS = {"random": 1, "greedy": 1, "heuristic": 1, "search": 1}
"""Raise a bot's revision when its play changes, and ladders rate it as a new version."""


def house_bot(name: str) -> BotSpec:
    return BotSpec(name, BotKind.HOUSE, ("python", "-P", "-m", "durak_client.house", name))


@contextmanager
def open_bots(
    arguments: Sequence[str], staged: bool = False, keep_broken: bool = False
) -> Iterator[tuple[BotSpec, ...]]:
    """The bots, each under a name of its own. Archives stay unpacked while this is open.

    `staged` bots are copies that went through the same steps as an upload to a ladder. With
    `keep_broken`, a file or folder that makes no bot is entered as one that cannot start.
    """

    def found(argument: str, scratch: Path) -> BotSpec:
        try:
            return find_bot(argument, scratch)
        except BotError as error:
            if not (keep_broken and os.path.exists(argument)):
                raise
            return _broken(file_bot(Path(os.path.abspath(argument))), error)

    def prepared(bot: BotSpec) -> BotSpec:
        if bot.broken:
            return bot
        try:
            return _staged(with_sources(bot), scratch) if staged else stamped(with_sources(bot))
        except BotError as error:
            if not (keep_broken and bot.kind is BotKind.FILES):
                raise
            return _broken(bot, error)

    with tempfile.TemporaryDirectory(prefix="durak-bots-") as scratch:
        bots = [found(text, Path(scratch, str(n))) for n, text in enumerate(arguments)]
        yield tuple(map(prepared, _told_apart(bots)))


def _broken(bot: BotSpec, error: BotError) -> BotSpec:
    return BotSpec(bot.name, BotKind.COMMAND, (), bot.folder, broken=str(error))


def _staged(bot: BotSpec, scratch: str) -> BotSpec:
    if bot.kind is BotKind.HOUSE:
        return bot
    folder = Path(tempfile.mkdtemp(dir=scratch))
    upload = pack(bot, folder)
    return replace(stage(upload, upload.name, folder / "files"), name=bot.name, sources=bot.sources)


def find_bot(argument: str, scratch: Path) -> BotSpec:
    if not argument.strip():
        raise BotError("a BOT cannot be empty")
    if argument.lower() in HOUSE_BOTS:
        return house_bot(argument.lower())
    path = Path(os.path.abspath(os.path.expanduser(argument)))
    try:
        if os.path.isdir(path):
            return read_manifest(path, path.name)
        if os.path.isfile(path):
            if path.name.lower() == MANIFEST:
                return read_manifest(path.parent, path.parent.name)
            return (
                unpacked_bot(path, path.name, scratch) if is_archive(path.name) else file_bot(path)
            )
    except OSError as error:
        raise BotError(f"cannot read {argument}: {error.strerror}") from None
    return _command_line(argument)


def _command_line(line: str) -> BotSpec:
    try:
        words = [os.path.expanduser(word) for word in shlex.split(line)]
    except ValueError as error:
        raise BotError(f"{line} is neither a file nor a command line ({error})") from None
    if not os.path.isfile(words[0]) and not shutil.which(words[0]):
        hint = misnamed(Path(line)) or f"The house bots are {', '.join(HOUSE_BOTS)}."
        raise BotError(f"cannot find {line}: there is no such file, folder or command. {hint}")
    scripts = [word for word in words if Path(word).suffix.lower() in (*RUNTIMES, ".sh")]
    return BotSpec(Path((scripts or words)[0]).stem, BotKind.COMMAND, tuple(words), os.getcwd())


def _told_apart(bots: list[BotSpec]) -> tuple[BotSpec, ...]:
    """`old/bot` and `new/bot` where the folders differ, and otherwise `bot` and `bot#2`."""
    names = []
    for bot in bots:
        folders = {Path(other.folder).name for other in bots if other.name == bot.name}
        clash = len(folders) > 1 or bot.name in HOUSE_BOTS
        prefix = clash and bot.kind is not BotKind.HOUSE and "durak-bots-" not in bot.folder
        names.append(f"{Path(bot.folder).name}/{bot.name}" if prefix else bot.name)
    taken = {bot.name for bot in bots if bot.kind is BotKind.HOUSE}
    house_seen: Counter[str] = Counter()
    named = []
    for bot, name in zip(bots, names, strict=True):
        house_seen[name] += bot.kind is BotKind.HOUSE
        unique, number = name, 1
        if not (bot.kind is BotKind.HOUSE and house_seen[name] == 1):
            while unique in taken:
                number += 1
                unique = f"{name}#{number}"
        taken.add(unique)
        named.append(replace(bot, name=unique))
    return tuple(named)
