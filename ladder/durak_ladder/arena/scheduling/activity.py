"""Leaves what only a running server knows in the data folder, for `durak status` to read."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from durak_ladder.executors.base import WorkerState
from durak_ladder.store import disk

FILE = "activity.json"


class Activity(BaseModel, frozen=True):
    qualifiers: dict[int, datetime] = {}
    """For each version's id, this holds when its qualifying games began."""
    matches: dict[int, datetime] = {}
    workers: list[WorkerState] = []
    troubles: list[tuple[datetime, str]] = []
    sandbox_problem: str | None = None


def write(data: Path, activity: Activity) -> bool:
    """Returns False if the file cannot be written, as a full disk must not stop the runner here."""
    draft = data / f".{FILE}"
    with suppress(OSError):
        draft.write_bytes(activity.model_dump_json().encode())
        draft.replace(data / FILE)
        return True
    return False


def read(data: Path) -> Activity | None:
    """Returns the running server's activity, or None if no server is running."""
    if not disk.is_locked(data / disk.SERVER_LOCK):
        return None
    try:
        return Activity.model_validate_json((data / FILE).read_bytes())
    except (OSError, ValueError):
        return Activity()
