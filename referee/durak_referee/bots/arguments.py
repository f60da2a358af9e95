"""Understands a BOT argument: a house bot, a file, a folder, an archive or a command line."""

import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from durak_referee.bots.archives import is_archive
from durak_referee.bots.entries import entry_bot, entry_copy, entry_folder
from durak_referee.bots.manifest import MANIFEST, find_manifest, read_manifest
from durak_referee.bots.naming import SCRATCH_PREFIX, with_unique_names
from durak_referee.bots.packing import file_bot, left_out_of, pack, stage, unpacked_bot
from durak_referee.bots.programs import RUNTIMES, is_interpreter, misnamed
from durak_referee.bots.sources import named_files, with_snapshots, with_sources
from durak_referee.config_files import shortened
from durak_referee.errors import BotError
from durak_referee.spec import HOUSE_BOTS, RESERVED_NAMES, BotKind, BotSpec, Sandbox


def house_bot(name: str) -> BotSpec:
    return BotSpec(name, BotKind.HOUSE, ("python", "-P", "-m", "durak_client.house", name))


@contextmanager
def open_bots(
    arguments: Sequence[str],
    staged: bool = False,
    keep_broken: bool = False,
    no_sandbox: bool = False,
) -> Iterator[tuple[BotSpec, ...]]:
    """Gives the bots, each with a unique name. Archives stay unpacked until the block ends.

    `staged` bots are copies that went through the same steps as an upload to a ladder. With
    `keep_broken`, a file or folder that makes no bot is entered as a bot that cannot start.

    An archive or a team's entry is somebody else's. It is staged and gets a `sandbox` of its own,
    which every command obeys, unless the user has asked for `no_sandbox`.
    """

    def found(argument: str, scratch: Path) -> BotSpec:
        try:
            bot = find_bot(argument, scratch)
        except BotError as error:
            if not (keep_broken and os.path.exists(argument)):
                raise
            return _broken(file_bot(Path(os.path.abspath(argument))), error)
        if no_sandbox:
            return replace(bot, sandbox=None)
        if bot.sandbox and bot.kind is BotKind.COMMAND:
            raise BotError(
                f"{argument} runs in a team's folder, or names something there, and a command line "
                "cannot be sandboxed: name that folder as the BOT, or give it all your rights "
                "with --no-sandbox"
            )
        return bot

    def prepared(bot: BotSpec) -> BotSpec:
        if bot.broken:
            return bot
        try:
            bot = with_sources(bot)
            return _staged(bot, scratch) if staged or bot.sandbox else with_snapshots(bot)
        except BotError as error:
            if not (keep_broken and bot.kind is BotKind.FILES):
                raise
            return replace(_broken(bot, error), original=bot)

    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX) as scratch:
        split = list(map(split_name, arguments))
        bots = [found(text, Path(scratch, str(n))) for n, (_, text) in enumerate(split)]
        yield tuple(map(prepared, with_unique_names(bots, [name for name, _ in split])))


def _broken(bot: BotSpec, error: BotError) -> BotSpec:
    return BotSpec(bot.name, BotKind.COMMAND, (), bot.folder, broken=str(error))


def _staged(bot: BotSpec, scratch: str) -> BotSpec:
    if bot.kind is BotKind.HOUSE:
        return bot
    folder, files = Path(tempfile.mkdtemp(dir=scratch)), _as_files(bot)
    if files.kind is BotKind.FILES and entry_folder(Path(files.folder)):
        return replace(entry_copy(files, folder), original=bot)
    upload = pack(files, folder)
    staged = stage(upload, upload.name, folder / "files")
    return replace(
        staged,
        name=bot.name,
        run=staged.run + files.arguments,
        sources=bot.sources,
        left_out=left_out_of(files),
        sandbox=bot.sandbox,
        original=bot,
    )


def _as_files(bot: BotSpec) -> BotSpec:
    """Turns a command line into a bot that can be packed, if its program is its only file."""
    if bot.kind is not BotKind.COMMAND or list(named_files(bot)) != [bot.run[0]]:
        return bot
    program = Path(bot.folder, bot.run[0])
    return bot if is_interpreter(program) else _with_arguments(file_bot(program), bot.run[1:])


def split_name(argument: str) -> tuple[str, str]:
    """Splits `NAME=BOT` into its two parts. The name is empty if there is none."""
    named = re.fullmatch(r"(\w[\w.+-]*)=(.*)", argument, re.DOTALL)
    if not named or any(map(os.path.exists, (argument, argument.split()[0]))):
        return "", argument
    return named[1], named[2]


def find_bot(argument: str, scratch: Path) -> BotSpec:
    """Understands a BOT argument from which any `NAME=` has been removed."""
    if not argument.strip():
        raise BotError("a BOT cannot be empty")
    name = argument.lower()
    if name in RESERVED_NAMES or (name in HOUSE_BOTS and not os.path.exists(argument)):
        return house_bot(name)
    path = Path(os.path.abspath(os.path.expanduser(argument)))
    try:
        if bot := _bot_at(path, scratch):
            return bot
        return file_bot(path) if os.path.isfile(path) else _command_line(argument, scratch)
    except OSError as error:
        raise BotError(f"cannot read {argument}: {error.strerror}") from None


def _bot_at(path: Path, scratch: Path) -> BotSpec | None:
    """Returns the bot of a folder, a manifest, an archive, or any path in a team's entry."""
    if os.path.isfile(path) and is_archive(path.name):
        return _as_strangers(unpacked_bot(path, path.name, scratch))
    if folder := entry_folder(path):
        return _as_strangers(entry_bot(path, folder))
    if os.path.isdir(path):
        return read_manifest(path, path.name)
    if os.path.isfile(path) and path.name.lower() == MANIFEST:
        return read_manifest(path.parent, path.parent.name)
    return None


def _as_strangers(bot: BotSpec) -> BotSpec:
    return replace(bot, name=shortened(bot.name), sandbox=Sandbox())


def _command_line(line: str, scratch: Path) -> BotSpec:
    try:
        words = [os.path.expanduser(word) for word in shlex.split(line)]
    except ValueError as error:
        raise BotError(f"{line} is neither a file nor a command line ({error})") from None
    path, rest = Path(os.path.abspath(words[0])), words[1:]
    if words[0] and not _runs_a_tool(words) and (bot := _bot_at(path, scratch)):
        return _with_arguments(bot, rest)
    if not os.path.isfile(path) and not shutil.which(words[0]):
        hint = misnamed(Path(line)) or f"The house bots are {', '.join(HOUSE_BOTS)}."
        raise BotError(f"cannot find {line}: there is no such file, folder or command. {hint}")
    scripts = [word for word in words if Path(word).suffix.lower() in (*RUNTIMES, ".sh")]
    bot = BotSpec(Path((scripts or words)[0]).stem, BotKind.COMMAND, tuple(words), os.getcwd())
    used = [bot.folder, shutil.which(words[0]) or "", *words]
    paths = [*map(Path, used), *named_files(bot).values()]
    return _as_strangers(bot) if any(map(entry_folder, paths)) else bot


def _runs_a_tool(words: list[str]) -> bool:
    """Tells `node bot.js`, which runs Node, from `node --depth 3` for a bot's folder `node`."""
    if "/" in words[0] or not shutil.which(words[0]):
        return False
    is_a_bot = os.path.isdir(words[0]) and find_manifest(Path(words[0]))
    return not is_a_bot or "-m" in words or any(map(os.path.exists, words[1:]))


def _with_arguments(bot: BotSpec, words: Sequence[str]) -> BotSpec:
    return replace(bot, run=(*bot.run, *words), arguments=tuple(words))
