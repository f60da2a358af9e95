"""`durak new` copies a starter kit into a folder."""

import os
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from durak_cli.output.terminal import say
from durak_ladder.project.kits import Language, starter_bot
from durak_referee.errors import ArenaError


def new(
    folder: Annotated[Path, Argument(metavar="DIR")],
    lang: Annotated[
        Language,
        Option(metavar="NAME", case_sensitive=False, help=f"One of {', '.join(Language)}."),
    ] = Language.python,
) -> None:
    """Write a starter bot."""
    contents = starter_bot(lang, Path(os.path.abspath(folder)).name)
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
