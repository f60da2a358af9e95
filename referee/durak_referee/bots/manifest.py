"""Reads `bot.toml`."""

import os
import re
import shlex
import unicodedata
from pathlib import Path

from durak_referee.bots.programs import misnamed
from durak_referee.config_files import checked, read_toml, shortened
from durak_referee.errors import ArenaError, BotError
from durak_referee.spec import BotKind, BotSpec
from durak_referee.text import for_system

MANIFEST = "bot.toml"
# This matches a quoted text or a bare word of a command line, also after the = of a flag.
_PIECE = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|(?:\\.|[^\s'"=\\])+""")
_EXAMPLE = 'name = "my-bot"\nrun = "bot.py"'


def find_manifest(folder: Path) -> Path | None:
    found = sorted(p for p in folder.iterdir() if p.name.lower() == MANIFEST and p.is_file())
    return found[-1] if found else None


def read_manifest(folder: Path, default_name: str) -> BotSpec:
    from durak_referee.bots.manifest_fields import Manifest

    path = find_manifest(folder)
    if path is None:
        fix = misnamed(folder / MANIFEST) or f"Add one, such as:\n{_EXAMPLE}"
        raise BotError(f"{default_name} has no {MANIFEST}. {fix}")
    try:
        values = {"name": default_name} | read_toml(path)
    except ArenaError as error:
        raise BotError(str(error)) from None
    bot = checked(Manifest, values, MANIFEST, failure=BotError)
    run, files = _words(bot.run, folder), tuple(bot.files)
    return BotSpec(bot.name, BotKind.FILES, run, str(folder), files, line_tables=bot.line_tables)


def spellings(name: str) -> list[str]:
    """Lists the forms of a name. An accent is one character on some systems, and two on others."""
    composed, decomposed = unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)
    return list(map(for_system, dict.fromkeys([composed, name, decomposed])))


def _own_file(name: str, folder: Path) -> str | None:
    """Returns how the bot's folder spells `name`, if it has such a file or folder."""
    slashed = name.replace("\\", "/")
    is_inside = not slashed.startswith("/") and ".." not in slashed.split("/")
    forms = [*spellings(name), *(spellings(slashed) if is_inside else ())]
    return next((form for form in forms if os.path.exists(folder / form)), None)


def _words(run: str, folder: Path) -> tuple[str, ...]:
    if (whole := _own_file(run.strip(), folder)) and os.path.isfile(folder / whole):
        return (whole,)  # A file name with spaces needs no quotes.

    def mended(piece: re.Match[str]) -> str:
        text = piece[0]
        quoted = text[0] in "'\""
        name = text[1:-1] if quoted else text
        if name and (file := _own_file(name, folder)):
            return shlex.quote(file)
        if not quoted:  # A shell would drop the backslash of \d.
            text = re.sub(r"(\\\\)|\\(?=[\w.])", r"\\\\", text)
        return for_system(text)

    try:
        return tuple(shlex.split(_PIECE.sub(mended, run)))
    except ValueError as error:
        raise BotError(
            f"{MANIFEST}: run is not a command line ({error}): {shortened(run)}"
        ) from None
