"""Writes folders so that they appear whole or not at all, even after a crash."""

import fcntl
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from durak_referee.errors import ArenaError, HostError

_DRAFT_PREFIX = ".durak-draft-"


@contextmanager
def new_folder(target: Path, what: str) -> Iterator[Path]:
    """Gives a private draft to fill. It becomes `target` only once it is whole and on disk."""
    try:
        if target.exists() and any(target.iterdir()):
            raise ArenaError(f"{target} is not empty: name a new folder for the {what}")
        target.parent.mkdir(parents=True, exist_ok=True)
        _clear_drafts(target.parent)
        with (
            tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=target.parent) as scratch,
            _locked(Path(scratch)),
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
            if any(scratch.iterdir()):  # an empty one may be about to be locked
                with _locked(scratch):
                    shutil.rmtree(scratch)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    fd = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(fd)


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
