"""Opens a ladder's data folder for an organiser's command."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from durak_ladder.arena.ladder import Ladder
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
