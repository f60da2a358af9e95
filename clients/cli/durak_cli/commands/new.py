"""`durak new`."""

import os
import shlex
from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import tomlkit
import typer
from pathspec import GitIgnoreSpec

from durak_cli.output.terminal import say
from durak_referee.bots.archives import is_litter
from durak_referee.bots.manifest import MANIFEST
from durak_referee.errors import ArenaError

PACKAGE = Path(__file__).parents[1]
RULES_HEADER = Path("src/durak.h")


class Language(StrEnum):
    python = "python"
    go = "go"
    rust = "rust"
    node = "node"
    java = "java"
    cpp = "cpp"
    c = "c"


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the project.")],
    lang: Annotated[Language, typer.Option(case_sensitive=False)] = Language.python,
) -> None:
    """Write a starter bot that stands alone, in the language of your choice."""
    contents = _project(lang, Path(os.path.abspath(folder)).name)
    if taken := sorted(str(name) for name in contents if os.path.lexists(folder / name)):
        raise ArenaError(
            f"{folder} already has {', '.join(taken)}. Nothing was written: name a new folder"
        )
    try:
        for name in contents:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        for name, data in contents.items():
            with (folder / name).open("xb") as file:
                file.write(data)
    except OSError as error:
        raise ArenaError(f"cannot write {error.filename}: {error.strerror}") from None
    [own_file] = [
        name for name in contents if name.stem.lower() == "bot" and name.suffix != ".toml"
    ]
    # With the dot, a folder called `greedy` is not taken for the house bot.
    where = shlex.quote(os.path.join(os.curdir, folder))
    say(f"Your bot is in {folder / own_file}. To build it and play:\n")
    say(f"    make -C {where}\n    durak match {where} greedy")


def _kit(lang: Language) -> Path:
    """A wheel has a copy of each kit. An editable install runs from the checkout."""
    if (PACKAGE / "kits").is_dir():
        return PACKAGE / "kits" / lang
    return PACKAGE.parents[1] / ("python/kit" if lang is Language.python else lang)


def _project(lang: Language, name: str) -> dict[Path, bytes]:
    kit = _kit(lang)
    leftovers = GitIgnoreSpec.from_lines((kit / ".gitignore").read_text("utf-8").splitlines())
    contents = {
        path: (kit / path).read_bytes()
        for path in sorted(found.relative_to(kit) for found in kit.rglob("*") if found.is_file())
        if not leftovers.match_file(path) and not any(map(is_litter, path.parts))
    }
    if lang is not Language.c:  # which speaks lines
        proto = files("durak_protocol.v1") / "referee.proto"
        contents[Path("proto/referee.proto")] = proto.read_bytes()
    if lang is Language.cpp:
        contents[RULES_HEADER] = (_kit(Language.c) / RULES_HEADER).read_bytes()
    manifest = tomlkit.parse(contents[Path(MANIFEST)])
    manifest["name"] = name
    contents[Path(MANIFEST)] = manifest.as_string().encode(errors="replace")
    return contents
