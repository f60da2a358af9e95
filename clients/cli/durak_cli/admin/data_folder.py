"""Opens a ladder's data folder for an organiser's command."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from durak_cli.output.terminal import note

if TYPE_CHECKING:
    from durak_ladder.arena.ladder import Ladder
    from durak_ladder.settings import Settings
    from durak_ladder.store.db.database import Store


def open_store(data: Path, db: str | None, create: bool = False) -> "closing[Store]":
    from durak_ladder.locations import database_url
    from durak_ladder.store.db.database import Store

    return closing(Store(data, create, database_url(data, db)))


@contextmanager
def open_ladder(data: Path, db: str | None) -> Iterator["Ladder"]:
    from durak_ladder.arena.ladder import Ladder

    with open_store(data, db) as store:
        yield Ladder(store)


@contextmanager
def open_with_settings(
    data: Path, config: Path | None, **flags: object
) -> Iterator[tuple["Ladder", "Settings"]]:
    """The terms that are in force are those that the server last ran with, whatever its file.

    A --config or a flag overrides them, except for the deadline, which only a server enforces.
    """
    from durak_ladder.settings import load_settings, settings_file

    file = config or settings_file(data)
    written = load_settings(file, **flags)
    with open_ladder(data, written.db) as ladder:
        served = {
            key: value
            for key, value in ladder.terms().items()
            if flags.get(key) is None and (key == "closes_at" or not config)
        }
        # Only a flag, or the file and the server together, turn the sandbox off.
        if written.sandbox:
            served.pop("sandbox", None)
        settings = written.under(served)
        if file and (ignored := [k for k, v in written.terms.items() if v != settings.terms[k]]):
            note(
                f"{file} has another {', '.join(ignored)} than the server last started with. "
                "This command uses the server's values: to change them, start it with that file.",
                style="yellow",
            )
        ladder.closes_at = settings.closes_at
        yield ladder, settings


def prepare_to_play(settings: "Settings") -> None:
    os.environ.pop("DURAK_DB", None)  # no referee or bot is to inherit the password
    if not settings.sandbox:
        note("The sandbox is off: any upload can do all that this user can.", style="yellow")
