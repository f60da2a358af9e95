"""Bots' files, in one folder for each digest, and folders that appear whole or not at all."""

import fcntl
import os
import secrets
import shutil
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from durak_ladder.errors import UnavailableError
from durak_referee.errors import ArenaError, HostError

_DRAFT_PREFIX = ".durak-draft-"


class BotFiles:
    """Call `keep` and `delete` only inside a write, which keeps them apart."""

    def __init__(self, data: Path) -> None:
        self.root = data / "bots"
        self.incoming = data / "incoming"
        for folder in (self.root, self.incoming):
            folder.mkdir(0o700, exist_ok=True)

    def folder(self, digest: str) -> Path:
        return self.root / digest

    def keep(self, folder: Path, digest: str) -> None:
        """Moves a flushed folder from `incoming` into place, whole or not at all."""
        if size_of(self.folder(digest)) < size_of(folder):  # an earlier copy has lost files
            self.delete([digest])
        if not self.folder(digest).exists():
            folder.rename(self.folder(digest))
        flush(self.root)

    def delete(self, digests: Iterable[str]) -> None:
        for folder in filter(Path.is_dir, map(self.folder, digests)):
            # Half a folder must never pass for a whole one. A server's start clears what is left.
            doomed = self.incoming / secrets.token_hex(16)
            doomed.mkdir()
            folder.rename(doomed / folder.name)
            shutil.rmtree(doomed, ignore_errors=True)

    def require_free(self, megabytes: int) -> None:
        if (free := shutil.disk_usage(self.root).free // 10**6) < megabytes:
            full = f"the ladder's disk is nearly full ({free} MB free)"
            raise UnavailableError(
                f"{full}: the organiser must make room",
                on_site=f"{full}: tell the organiser, and try again later",
            )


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
