"""`durak new`."""

import json
import os
import re
import shlex
from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from durak_cli.terminal import say
from durak_referee.archives import is_litter
from durak_referee.errors import ArenaError
from durak_referee.manifest import MANIFEST

KITS = Path(__file__).parents[1] / "kits"


class Language(StrEnum):
    python = "python"
    go = "go"
    rust = "rust"
    node = "node"
    java = "java"
    cpp = "cpp"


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
    say(f"Your bot is the one function in {folder / own_file}. To build it and play:\n")
    say(f"    make -C {where}\n    durak match {where} greedy")


def _project(lang: Language, name: str) -> dict[Path, bytes]:
    kit = (KITS / lang).resolve()
    contents = {
        path.relative_to(kit): path.read_bytes()
        for path in sorted(kit.rglob("*"))
        if path.is_file() and not any(map(is_litter, path.relative_to(kit).parts))
    }
    proto = files("durak_protocol.v1") / "referee.proto"
    contents[Path("proto/referee.proto")] = proto.read_bytes()
    named = f"name = {json.dumps(name, ensure_ascii=False)}".encode(errors="replace")
    manifest = contents[Path(MANIFEST)]
    contents[Path(MANIFEST)] = re.sub(rb"(?m)^name = .*$", lambda _: named, manifest, count=1)
    return contents
