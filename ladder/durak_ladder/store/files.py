"""Bots' files, in one folder for each digest."""

import os
import shutil
from collections.abc import Collection
from pathlib import Path

from durak_referee.errors import HostError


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
            if folder.name not in wanted:
                # Half a folder must never pass for a whole one.
                doomed = self.incoming / f"unwanted-{folder.name}"
                shutil.rmtree(doomed, ignore_errors=True)
                shutil.rmtree(folder.rename(doomed), ignore_errors=True)

    def clear_incoming(self) -> None:
        shutil.rmtree(self.incoming, ignore_errors=True)
        self.incoming.mkdir(0o700, exist_ok=True)

    def require_free(self, megabytes: int) -> None:
        if (free := shutil.disk_usage(self.root).free // 10**6) < megabytes:
            raise HostError(
                f"the ladder's disk is nearly full ({free} MB free): the organiser must make room"
            )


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
