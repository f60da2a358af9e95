"""The flags with which an organiser's command finds a ladder, and opens its data folder."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from durak_cli.options import MAX_JOBS, Db, number
from durak_cli.output.terminal import note
from durak_ladder.arena.ladder import Ladder
from durak_ladder.locations import database_url
from durak_ladder.settings import Settings, load_settings, settings_file
from durak_ladder.store.db.database import Store

DEFAULT_DATA = Path("durak-data")
Data = Annotated[Path, Option(metavar="DIR", envvar="DURAK_DATA", help="The ladder's data folder.")]
Config = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Use this settings file's limits, instead of those that the server last ran with. "
        "The deadline is always the server's.",
    ),
]


@dataclass(frozen=True)
class DataFlags:
    """These flags say where a ladder keeps its data."""

    data: Data = DEFAULT_DATA
    db: Db = None

    def overrides(self) -> dict[str, object]:
        """Returns the flags as settings. None leaves a setting as it is."""
        return {"db": self.db}

    def open_store(self, create: bool = False) -> AbstractContextManager[Store]:
        store = Store(self.data, create, database_url(self.data, self.db))
        if store.is_new:
            note(
                f"Made a new ladder in {store.folder}. --data or DURAK_DATA names another folder.",
                style="yellow",
            )
        return closing(store)

    @contextmanager
    def open_ladder(self) -> Iterator[Ladder]:
        with self.open_store() as store:
            ladder = Ladder(store)
            ladder.closes_at = Settings().under(ladder.terms()).closes_at
            yield ladder

    @contextmanager
    def open_with_settings(self, config: Path | None) -> Iterator[tuple[Ladder, Settings]]:
        """Opens the ladder under the terms that its server last ran with, even if its file differs.

        A --config or a flag overrides them, except for the deadline, which only a server enforces.
        """
        file, overrides = config or settings_file(self.data), self.overrides()
        written = load_settings(file, **overrides)
        with DataFlags(self.data, written.db).open_ladder() as ladder:
            served = {
                key: value
                for key, value in ladder.terms().items()
                if overrides.get(key) is None and (key == "closes_at" or not config)
            }
            # Only a flag, or the file and the server together, turn the sandbox off.
            if written.sandbox:
                served.pop("sandbox", None)
            settings = written.under(served)
            ignored = [key for key, value in written.terms.items() if value != settings.terms[key]]
            if file and ignored:
                note(
                    f"{file} has another {', '.join(ignored)} than the server last ran with. "
                    "This command uses the server's values: to change them, reload or start it "
                    "with that file.",
                    style="yellow",
                )
            ladder.closes_at = settings.closes_at
            yield ladder, settings


@dataclass(frozen=True)
class HostingFlags(DataFlags):
    """These flags override the ladder's settings for running matches."""

    jobs: Annotated[
        int | None, number("The most matches at once. Default: the ladder's setting.", 1, MAX_JOBS)
    ] = None
    cluster: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="The Dask scheduler to use. Default: the ladder's setting."),
    ] = None
    insecure: Annotated[
        bool,
        Option("--insecure", help="Talk to other machines without TLS, whatever the settings say."),
    ] = False
    no_sandbox: Annotated[
        bool,
        Option("--no-sandbox", help="Run uploads with all your rights, whatever the settings say."),
    ] = False

    def overrides(self) -> dict[str, object]:
        return super().overrides() | {
            "jobs": self.jobs,
            "cluster": self.cluster,
            "insecure": self.insecure or None,
            "sandbox": False if self.no_sandbox else None,
        }


def prepare_to_play(settings: Settings) -> None:
    os.environ.pop("DURAK_DB", None)  # No referee or bot may inherit the database's password.
    if not settings.sandbox:
        note("The sandbox is off: any upload can do all that this user can.", style="yellow")
