"""A bot's files as a ladder keeps them: packed by the author, then unpacked and tidied."""

import codecs
import hashlib
import json
import os
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from durak_referee.bots import archives
from durak_referee.bots.builds import file_digest
from durak_referee.bots.manifest import find_manifest, read_manifest, spellings
from durak_referee.bots.programs import RUNTIMES, refuse_by_name
from durak_referee.errors import BotError
from durak_referee.spec import BotKind, BotSpec

_LARGEST_SCRIPT = 10**7


def require_files(bot: BotSpec) -> None:
    if bot.kind is not BotKind.FILES:
        kind = "a house bot" if bot.kind is BotKind.HOUSE else "a command line"
        raise BotError(
            f"{bot.name} is {kind}, which has no files to send to a sandbox or another machine: "
            "name the bot's file, or a folder with a bot.toml whose `run` is the command"
        )


def pack(bot: BotSpec, scratch: Path) -> Path:
    """The one file to upload: a zip made in `scratch`, or the bot itself if it is one file."""
    require_files(bot)
    try:
        upload = files_of(bot)[0] if bot.is_one_file else zip_of(bot, scratch / "bot.zip")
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
    if archives.is_archive(name):
        bot = unpacked_bot(upload, name, scratch)
        if not bot.is_one_file:
            _prune(bot)
            return _tidied(bot)
        name = bot.run[0]
        upload = Path(bot.folder, name)
    refuse_by_name(name, upload)
    # Under one name, a renamed copy is the same version, and `random.py` shadows no module.
    suffix = Path(name).suffix.lower()
    program = scratch / "one file" / f"bot{suffix if suffix in RUNTIMES else ''}"
    program.parent.mkdir(exist_ok=True)
    if upload != program:
        shutil.copyfile(upload, program)
    return _tidied(replace(file_bot(program), name=Path(name).stem))


def digest_of(bot: BotSpec) -> str:
    """Depends on the command and the files' names and contents, but not on how they were packed."""
    listing = {path.relative_to(bot.folder).as_posix(): file_digest(path) for path in files_of(bot)}
    return hashlib.sha256(json.dumps([bot.run, listing], sort_keys=True).encode()).hexdigest()


def file_bot(path: Path) -> BotSpec:
    return BotSpec(path.stem, BotKind.FILES, (path.name,), str(path.parent), is_one_file=True)


def unpacked_bot(archive: Path, file_name: str, scratch: Path) -> BotSpec:
    scratch.mkdir(parents=True, exist_ok=True)
    folder, links = archives.unpack(archive, scratch)
    bot = _bot_in(folder, Path(file_name).stem.removesuffix(".tar"))
    # As in a folder, such a link matters only if it would be part of the bot.
    if kept := links and links.intersection(files_of(bot)):
        raise archives.link_error(str(min(kept).relative_to(scratch)))
    for link in links:
        link.unlink()
    return bot


def _bot_in(folder: Path, default_name: str) -> BotSpec:
    inside = list(folder.iterdir())
    if not find_manifest(folder):
        if len(inside) == 1:
            return file_bot(inside[0])
        # The bot's folder was zipped together with something else, such as a README.
        holders = [path for path in inside if path.is_dir() and find_manifest(path)]
        folder = holders[0] if len(holders) == 1 else folder
    return read_manifest(folder, default_name)


def files_of(bot: BotSpec) -> list[Path]:
    folder = Path(bot.folder)
    if bot.is_one_file:
        return [folder / bot.run[0]]
    chosen = {manifest} if (manifest := find_manifest(folder)) else set()
    for pattern in bot.files or ["."]:
        found = False
        for path in _matching(folder, pattern):
            found = True
            chosen.add(path)
            if len(chosen) > archives.MAX_FILES:
                raise BotError(f"{archives.TOO_MANY}, with `files` in bot.toml")
        if not found:
            raise BotError(f"bot.toml lists {pattern} in files, but there is none: build it first")
    return sorted(chosen)


def _matching(folder: Path, pattern: str) -> Iterator[Path]:
    for spelling in spellings(pattern):
        literal = folder / spelling
        if os.path.exists(literal):
            yield from _walk(literal.iterdir()) if literal.is_dir() else [literal]
            continue
        try:
            yield from _walk(folder.glob(spelling))
        except (ValueError, RecursionError) as error:
            raise BotError(f"bot.toml: files has a wrong pattern, {pattern}: {error}") from None


def _prune(bot: BotSpec) -> None:
    """Leaves only what the digest covers, as uploads with one digest share one folder."""
    wanted = set(files_of(bot))
    for path in sorted(Path(bot.folder).rglob("*"), reverse=True):
        if not path.is_dir():
            if path not in wanted:
                path.unlink()
        elif not any(path.iterdir()):
            path.rmdir()


def _walk(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if archives.is_litter(path.name):
            continue
        if path.is_file():
            yield path
        elif path.is_symlink() or not path.is_dir():
            raise BotError(
                f"{path} is a link to a folder, or a special file: "
                "copy what it stands for, or leave it out with `files` in bot.toml"
            )
        elif not (path / "pyvenv.cfg").exists():  # a virtual environment works only where it is
            yield from _walk(path.iterdir())


def zip_of(bot: BotSpec, target: Path) -> Path:
    files = files_of(bot)
    if sum(path.stat().st_size for path in files) > archives.MAX_UNPACKED:
        raise BotError(f"{archives.TOO_LARGE}, with `files` in bot.toml")
    with zipfile.ZipFile(
        target, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as archive:
        for path in files:
            try:
                archive.write(path, os.fsencode(path.relative_to(bot.folder)).decode())
            except UnicodeError:
                raise BotError(f"the name {path.name!a} is not UTF-8: rename the file") from None
            if target.stat().st_size > archives.MAX_PACKED:
                raise BotError(archives.TOO_LARGE_PACKED)
    return target


def _tidied(bot: BotSpec) -> BotSpec:
    tidy(Path(bot.folder), bot.run[0])
    return bot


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
