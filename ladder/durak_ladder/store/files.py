"""Bots' files, in one folder for each digest."""

import os
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from durak_ladder.errors import UnavailableError
from durak_referee.errors import ArenaError, HostError

# --data may name a folder in which somebody keeps a `bots` or an `incoming` of their own.
_STORED = re.compile(r"[0-9a-f]{64}")
_ARRIVING = re.compile(r"[0-9a-f]{32}")
_IN_TRANSIT = re.compile(r"[0-9a-f]{32}|unwanted-[0-9a-f]{64}|tmp[a-z0-9_]{8}")


class BotFiles:
    """Call `keep` and `sweep` only inside a write, which keeps them apart."""

    def __init__(self, data: Path) -> None:
        self.root = data / "bots"
        self.incoming = data / "incoming"
        for folder in (self.root, self.incoming):
            folder.mkdir(0o700, exist_ok=True)

    def folder(self, digest: str) -> Path:
        return self.root / digest

    def keep(self, folder: Path, digest: str) -> None:
        """Moves a flushed folder from `incoming` into place, whole or not at all."""
        if not self.folder(digest).exists():
            folder.rename(self.folder(digest))
        flush(self.root)

    def sweep(self, wanted: Collection[str]) -> None:
        for folder in self.root.iterdir():
            if folder.name not in wanted and _STORED.fullmatch(folder.name):
                # Half a folder must never pass for a whole one.
                doomed = self.incoming / f"unwanted-{folder.name}"
                shutil.rmtree(doomed, ignore_errors=True)
                shutil.rmtree(folder.rename(doomed), ignore_errors=True)

    def clear_incoming(self) -> None:
        for path in self.incoming.iterdir():
            if _IN_TRANSIT.fullmatch(path.name):
                shutil.rmtree(path, ignore_errors=True)
                with suppress(OSError):
                    path.unlink()

    def has_arrivals(self) -> bool:
        """Whether an upload is on its way in, or being unpacked."""
        return any(_ARRIVING.fullmatch(path.name) for path in self.incoming.iterdir())

    def require_free(self, megabytes: int) -> None:
        if (free := shutil.disk_usage(self.root).free // 10**6) < megabytes:
            full = f"the ladder's disk is nearly full ({free} MB free)"
            raise UnavailableError(
                f"{full}: the organiser must make room",
                on_site=f"{full}: tell the organiser, and try again later",
            )


@contextmanager
def new_folder(target: Path, what: str) -> Iterator[Path]:
    """Gives a draft to make and fill. It becomes `target` only once it is whole."""
    try:
        if target.exists() and any(target.iterdir()):
            raise ArenaError(f"{target} is not empty: name a new folder for the {what}")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{what}-", dir=target.parent) as scratch:
            yield (draft := Path(scratch, what))
            draft.rename(target)
    except (OSError, sqlite3.Error) as error:
        raise HostError(f"cannot write the {what} to {target}: {error}") from None


def flush_tree(folder: Path) -> int:
    """Puts the files on disk, and returns their size."""
    paths = [*folder.rglob("*"), folder]
    for path in paths:
        flush(path)
    return sum(path.stat().st_size for path in paths if path.is_file())


def flush(path: Path) -> None:
    fd = os.open(path, os.O_RDONLY)
    try:
        os.fsync(fd)
    finally:
        os.close(fd)
