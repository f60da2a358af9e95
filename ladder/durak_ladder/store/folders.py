"""Writes folders so that they appear whole or not at all, even after a crash."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from durak_ladder.store import locks
from durak_referee.errors import ArenaError, HostError

_DRAFT_PREFIX = ".durak-draft-"


@contextmanager
def new_folder(target: Path, what: str) -> Iterator[Path]:
    """Yields a private draft folder, which becomes `target` once it is whole and on disk."""
    try:
        if target.exists() and any(target.iterdir()):
            raise ArenaError(f"{target} is not empty: name a new folder for the {what}")
        target.parent.mkdir(parents=True, exist_ok=True)
        _clear_drafts(target.parent)
        with (
            tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=target.parent) as scratch,
            locks.held(Path(scratch, "lock"), f"{scratch} is in use: try again"),
        ):
            (draft := Path(scratch, what)).mkdir(0o700)
            yield draft
            flush_tree(draft)
            draft.rename(target)
            flush(target.parent)
    except (OSError, sqlite3.Error) as error:
        raise HostError(f"cannot write the {what} to {target}: {error}") from None


def _clear_drafts(parent: Path) -> None:
    """Deletes the drafts of commands that were killed. A running command keeps its own locked."""
    for scratch in parent.glob(f"{_DRAFT_PREFIX}*"):
        with suppress(OSError):
            # The draft is made after its lock is taken, so look for the draft first.
            if any(map(Path.is_dir, scratch.iterdir())) and not locks.is_held(scratch / "lock"):
                shutil.rmtree(scratch)


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def flush_tree(folder: Path) -> None:
    for path in [*folder.rglob("*"), folder]:
        flush(path)


def flush(path: Path) -> None:
    fd = os.open(path, os.O_RDONLY)
    try:
        os.fsync(fd)
    finally:
        os.close(fd)
