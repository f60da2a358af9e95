"""Packs a bot's files for an upload, and unpacks and tidies them as a ladder keeps them."""

import codecs
import hashlib
import json
import os
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from durak_referee.bots import archives
from durak_referee.bots.builds import file_digest
from durak_referee.bots.manifest import find_manifest, read_manifest, spellings
from durak_referee.bots.programs import RUNTIMES, misnamed, require_runnable
from durak_referee.config_files import shortened
from durak_referee.errors import BotError
from durak_referee.spec import BotKind, BotSpec
from durak_referee.text import listed

_LARGEST_SCRIPT = 10**7


def require_files(bot: BotSpec) -> None:
    if bot.kind is not BotKind.FILES:
        kind = "a house bot" if bot.kind is BotKind.HOUSE else "a command line"
        raise BotError(
            f"{bot.name} is {kind}, which has no files to send to a sandbox or another machine: "
            "name the bot's file, or a folder with a bot.toml whose `run` is the command"
        )


def pack(bot: BotSpec, scratch: Path) -> Path:
    """Returns the file to upload: a zip made in `scratch`, or the bot itself if it is one file."""
    require_files(bot)
    try:
        files = files_of(bot, left_out=set())
        upload = files[0] if bot.is_one_file else zip_of(bot.folder, files, scratch / "bot.zip")
        with upload.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
    except OSError as error:
        raise BotError(f"cannot pack {error.filename or bot.name}: {error.strerror}") from None
    if size > archives.MAX_PACKED:
        raise BotError(archives.TOO_LARGE_PACKED)
    return upload


def stage(upload: Path, file_name: str, scratch: Path) -> BotSpec:
    """Lays an upload out in the new folder `scratch`, ready for the sandbox."""
    scratch.mkdir(parents=True)
    name = Path(file_name.replace("\\", "/")).name
    left_out: tuple[str, ...] = ()
    if archives.is_archive(name):
        bot = unpacked_bot(upload, name, scratch)
        if not bot.is_one_file:
            bot = _pruned(bot)
            tidy(Path(bot.folder), bot.run[0])
            return bot
        name, left_out = bot.run[0], bot.left_out
        upload = Path(bot.folder, name)
    require_runnable(name, upload)
    # Every one-file bot gets the same file name. So a renamed copy is the same version, and a bot
    # called `random.py` shadows no module.
    suffix = Path(name).suffix.lower()
    program = scratch / "one file" / f"bot{suffix if suffix in RUNTIMES else ''}"
    program.parent.mkdir(exist_ok=True)
    if upload != program:
        shutil.copyfile(upload, program)
    tidy(program.parent, program.name)
    return replace(file_bot(program), name=Path(name).stem, left_out=left_out)


def left_out_of(bot: BotSpec) -> tuple[str, ...]:
    """Returns the names with a leading dot that `pack` leaves out of this bot."""
    names = set(bot.left_out)
    files_of(bot, names)
    return tuple(sorted(names))


def left_out_notice(names: Sequence[str]) -> str:
    """Tells the author which names were left out. The text is empty if none were."""
    if not names:
        return ""
    return (
        f"Names that begin with a dot are left out: {listed(list(map(shortened, names)))}. "
        "If the bot needs one, name it in `files` in bot.toml."
    )


def digest_of(bot: BotSpec) -> str:
    """Hashes the command and the files' names and contents, however they were packed."""
    listing = {path.relative_to(bot.folder).as_posix(): file_digest(path) for path in files_of(bot)}
    return hashlib.sha256(json.dumps([bot.run, listing], sort_keys=True).encode()).hexdigest()


def file_bot(path: Path) -> BotSpec:
    return BotSpec(path.stem, BotKind.FILES, (path.name,), str(path.parent), is_one_file=True)


def unpacked_bot(archive: Path, file_name: str, scratch: Path) -> BotSpec:
    scratch.mkdir(parents=True, exist_ok=True)
    folder, links = archives.unpack(archive, scratch)
    bot = _bot_in(folder, Path(file_name).stem.removesuffix(".tar"))
    # As in a folder, such a link matters only if it would be part of the bot.
    if kept := links and links.intersection(files_of(bot, left_out=set())):
        raise archives.link_error(str(min(kept).relative_to(scratch)))
    for link in links:
        link.unlink()
    return bot


def _bot_in(folder: Path, default_name: str) -> BotSpec:
    inside = list(folder.iterdir())
    if not find_manifest(folder):
        plain = [path for path in inside if not path.name.startswith(".")] or inside
        if len(plain) == 1 and plain[0].is_file():
            dotted = sorted(path.name for path in inside if path != plain[0])
            return replace(file_bot(plain[0]), left_out=tuple(dotted))
        # The bot's folder was zipped together with something else, such as a README.
        holders = [path for path in plain if path.is_dir() and find_manifest(path)]
        folder = holders[0] if len(holders) == 1 else folder
    return read_manifest(folder, default_name)


def files_of(bot: BotSpec, left_out: set[str] | None = None) -> list[Path]:
    """Lists the bot's files.

    With `left_out`, it lists those of an upload: a name with a leading dot is added to that set
    instead, unless `files` names it. A bot that runs in place, or that a ladder has stored, keeps
    such files.
    """
    folder = Path(bot.folder)
    if bot.is_one_file:
        return [folder / bot.run[0]]
    chosen = {manifest} if (manifest := find_manifest(folder)) else set()
    dropped: set[Path] = set()
    for pattern in bot.files or ["."]:
        found, dotted = False, set[Path]()
        for path in _matching(folder, pattern, None if left_out is None else dotted):
            found = True
            chosen.add(path)
            if len(chosen) > archives.MAX_FILES:
                raise BotError(f"{archives.TOO_MANY}, with `files` in bot.toml")
        if not found:
            fix = "there is none: build it first"
            if hint := misnamed(folder / pattern):
                fix = f"there is none. {hint}"
            elif dotted:
                fix = f"it finds only dot-names: name {min(dotted)} itself"
            raise BotError(f"bot.toml lists {pattern} in files, but {fix}")
        dropped |= dotted
    if left_out is not None and dropped:  # Another pattern may have named one of them.
        kept = [path.relative_to(folder) for path in chosen]
        left_out.update(map(str, dropped.difference(kept, *(path.parents for path in kept))))
    return sorted(chosen)


def _matching(folder: Path, pattern: str, dotted: set[Path] | None) -> Iterator[Path]:
    # As in a shell, only a part of a pattern that begins with a dot can match a name that does.
    pieces = [part for form in spellings(pattern) for part in Path(form).parts if part[0] == "."]

    def is_wanted(path: Path) -> bool:
        if dotted is None:
            return True
        parts = path.relative_to(folder).parts
        for depth, part in enumerate(parts, 1):
            if part[0] == "." and not any(part == p or fnmatchcase(part, p) for p in pieces):
                dotted.add(Path(*parts[:depth]))
                return False
        return True

    for spelling in spellings(pattern):
        literal = folder / spelling
        if os.path.exists(literal):
            yield from _walk(literal.iterdir(), is_wanted) if literal.is_dir() else [literal]
            continue
        try:
            yield from _walk(folder.glob(spelling), is_wanted)
        except (ValueError, RecursionError) as error:
            raise BotError(f"bot.toml: files has a wrong pattern, {pattern}: {error}") from None


def _pruned(bot: BotSpec) -> BotSpec:
    """Deletes what the digest does not cover, because uploads with one digest share a folder."""
    left_out: set[str] = set()
    wanted = set(files_of(bot, left_out))
    for path in sorted(Path(bot.folder).rglob("*"), reverse=True):
        if not path.is_dir():
            if path not in wanted:
                path.unlink()
        elif not any(path.iterdir()):
            path.rmdir()
    return replace(bot, left_out=tuple(sorted(left_out)))


def _walk(paths: Iterable[Path], is_wanted: Callable[[Path], bool]) -> Iterator[Path]:
    for path in paths:
        # A virtual environment works only where it is.
        is_venv = not path.is_symlink() and os.path.exists(path / "pyvenv.cfg")
        is_receipt = path.parent.name == archives.LOG_RECEIPTS  # A ** reaches into folders.
        if archives.is_litter(path.name) or is_venv or is_receipt or not is_wanted(path):
            continue
        if path.is_file():
            yield path
        elif path.is_symlink() or not path.is_dir():
            raise BotError(
                f"{path} is a link to a folder, or a special file: "
                "copy what it stands for, or leave it out with `files` in bot.toml"
            )
        else:
            yield from _walk(path.iterdir(), is_wanted)


def zip_of(folder: str, files: list[Path], target: Path) -> Path:
    if sum(path.stat().st_size for path in files) > archives.MAX_UNPACKED:
        raise BotError(f"{archives.TOO_LARGE}, with `files` in bot.toml")
    with zipfile.ZipFile(
        target, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as archive:
        for path in files:
            try:
                archive.write(path, os.fsencode(path.relative_to(folder)).decode())
            except UnicodeError:
                raise BotError(f"the name {path.name!a} is not UTF-8: rename the file") from None
            if target.stat().st_size > archives.MAX_PACKED:
                raise BotError(archives.TOO_LARGE_PACKED)
    return target


def tidy(folder: Path, program: str) -> None:
    """Mends scripts that were saved on Windows, and lets the sandbox's user read everything."""
    for path in [folder, *folder.rglob("*")]:
        runs = path.is_dir() or path == folder / program or os.access(path, os.X_OK)
        if path.is_file() and path.stat().st_size < _LARGEST_SCRIPT:
            with path.open("rb") as file:
                start = file.readline(300)
            line = start.removeprefix(codecs.BOM_UTF8)
            if line.startswith(b"#!") or path.suffix == ".sh":
                runs = True
                if line != start or line.endswith(b"\r\n"):
                    text = path.read_bytes().removeprefix(codecs.BOM_UTF8)
                    path.write_bytes(text.replace(b"\r\n", b"\n"))
        path.chmod(0o755 if runs else 0o644)
