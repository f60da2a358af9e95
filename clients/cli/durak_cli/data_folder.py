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
    from durak_ladder.store.database import Store


def open_store(data: Path, db: str | None, create: bool = False) -> "closing[Store]":
    from durak_ladder.locations import database_url
    from durak_ladder.store.database import Store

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
    """The settings that a server would have now."""
    from durak_ladder.settings import load_settings, settings_file

    file = config or settings_file(data)
    settings = load_settings(file, **flags)
    with open_ladder(data, settings.db) as ladder:
        served = ladder.terms()
        if not file:  # the server may have had a --config
            settings = settings.under(served)
        elif changed := [k for k, v in settings.terms.items() if served.get(k, v) != v]:
            names = ", ".join(changed)
            note(f"{file} has another {names} than the server last started with.", style="yellow")
        yield ladder, settings


def prepare_to_play(settings: "Settings") -> None:
    os.environ.pop("DURAK_DB", None)  # no referee or bot is to inherit the password
    if not settings.sandbox:
        note("The sandbox is off: any upload can do all that this user can.", style="yellow")
