"""Reads `bot.toml`."""

import os
import re
import shlex
import tomllib
import unicodedata
from pathlib import Path, PurePosixPath
from typing import Any

from durak_referee.errors import ArenaError, BotError
from durak_referee.spec import BotKind, BotSpec
from durak_referee.text import encoding_of

MANIFEST = "bot.toml"
MAX_TOML_BYTES = 64 * 1024
_EXAMPLE = 'name = "my-bot"\nrun = "bot.py"'


def read_toml(path: Path) -> dict[str, Any]:
    """A small TOML file as people save it, with its keys in lower case."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TOML_BYTES + 1)
        if len(data) > MAX_TOML_BYTES:
            raise ArenaError(f"{path.name} is over the limit of 64 KiB")
        text = data.decode(encoding_of(data)).replace("\r\n", "\n").replace("\r", "\n")
        text = text.replace("\N{NO-BREAK SPACE}", " ")  # comes with text copied from a web page
        return {key.lower(): value for key, value in tomllib.loads(text).items()}
    except OSError as error:
        raise ArenaError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ArenaError(f"{path.name} is not UTF-8: save it again as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise ArenaError(
            f"{path.name} is not valid TOML: {error}. Put text in straight quotes, "
            "and write paths with /"
        ) from None


def find_manifest(folder: Path) -> Path | None:
    found = sorted(p for p in folder.iterdir() if p.name.lower() == MANIFEST and p.is_file())
    return found[-1] if found else None


def read_manifest(folder: Path, default_name: str) -> BotSpec:
    path = find_manifest(folder)
    if path is None:
        raise BotError(f"{default_name} has no {MANIFEST}. Add one, such as:\n{_EXAMPLE}")
    fields = read_toml(path)
    name, run, files = fields.get("name", default_name), fields.get("run"), fields.get("files", [])
    if not isinstance(name, str) or not name.strip():
        raise BotError(f'{MANIFEST}: name must be text, such as name = "my-bot"')
    files = [files] if isinstance(files, str) else files
    if not isinstance(files, list) or not all(isinstance(item, str) for item in files):
        raise BotError(f'{MANIFEST}: files must be a list, such as files = ["bot", "model/*"]')
    # "target\release\bot" is valid TOML, but holds a carriage return and a backspace.
    if any(re.search("[\b\f\r]", str(text)) for text in [run, *files]):
        raise BotError(f"{MANIFEST}: in double quotes, \\ starts an escape: write paths with /")
    patterns = tuple(item.strip().replace("\\", "/") for item in files)
    # A ladder matches these against a stranger's files, which must not take long.
    if sum("*" in pattern for pattern in patterns) > 20 or any(p.count("**") > 1 for p in patterns):
        raise BotError(f"{MANIFEST}: files may have 20 patterns with *, each with one ** at most")
    for pattern in patterns:
        if not pattern or pattern.startswith("/") or ".." in PurePosixPath(pattern).parts:
            raise BotError(f"{MANIFEST}: files may only name things in its folder, not {pattern!r}")
    return BotSpec(name.strip(), BotKind.FILES, _words(run, folder), str(folder), patterns)


def spellings(name: str) -> list[str]:
    """An accent is one character or two, by the system that made the file or typed its name."""
    composed, decomposed = unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)
    return list(dict.fromkeys([composed, name, decomposed]))


def _as_on_disk(word: str, folder: Path) -> str:
    forms = spellings(word)
    return next((form for form in forms if os.path.exists(folder / form)), forms[0])


def _words(run: object, folder: Path) -> tuple[str, ...]:
    if not isinstance(run, str) or not run.strip() or "\0" in run:
        raise BotError(f"{MANIFEST} needs run, the command that starts the bot:\n{_EXAMPLE}")
    line = run.strip()
    if not os.path.isfile(folder / line):
        line = re.sub(r"\\(?=[\w.])", "/", line)
    if os.path.isfile(folder / (whole := _as_on_disk(line, folder))):
        return (whole,)  # a file name with spaces needs no quotes
    try:
        return tuple(_as_on_disk(word, folder) for word in shlex.split(line))
    except ValueError as error:
        raise BotError(f"{MANIFEST}: run is not a command line ({error}): {run}") from None
