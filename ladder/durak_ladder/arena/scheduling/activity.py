"""What only a running server knows, left in the data folder for `durak status`."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from durak_ladder.executors.base import WorkerState
from durak_ladder.store import locks

FILE = "activity.json"


class Activity(BaseModel, frozen=True):
    qualifiers: dict[int, datetime] = {}
    """By version, when it began."""
    matches: dict[int, datetime] = {}
    workers: list[WorkerState] = []
    troubles: list[tuple[datetime, str]] = []
    sandbox_problem: str | None = None


def write(data: Path, activity: Activity) -> bool:
    """False if it cannot. A full disk holds the ladder up enough, and `status` shows it anyway."""
    draft = data / f".{FILE}"
    with suppress(OSError):
        draft.write_bytes(activity.model_dump_json().encode())
        draft.replace(data / FILE)
        return True
    return False


def read(data: Path) -> Activity | None:
    """None if no server is running."""
    if not locks.is_held(data / locks.SERVER):
        return None
    try:
        return Activity.model_validate_json((data / FILE).read_bytes())
    except (OSError, ValueError):
        return Activity()
