"""Writes folders and holds lock files, so that a crash leaves neither half a folder nor a lock."""

import fcntl
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from durak_referee.errors import ArenaError, HostError

SERVER_LOCK = "server.lock"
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
            hold_lock(Path(scratch, "lock"), f"{scratch} is in use: try again"),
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
            if any(map(Path.is_dir, scratch.iterdir())) and not is_locked(scratch / "lock"):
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


@contextmanager
def hold_lock(path: Path, refusal: str) -> Iterator[None]:
    with path.open("a") as lock:
        for _ in range(5):  # Try again, as `is_locked` takes the lock for an instant.
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.02)
        else:
            raise ArenaError(refusal)
        yield


def final_lock(data: Path, name: str) -> Path:
    return data / (f"final-{name}.lock" if name else "final.lock")


def is_locked(path: Path) -> bool:
    try:
        with suppress(FileNotFoundError), path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False
