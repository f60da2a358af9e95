"""The bots' files that a worker has been sent."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from durak_referee.bots.archives import unpack
from durak_referee.bots.packing import tidy


class Cache:
    """Past its size, it drops the bots that have not played for longest and are not playing."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self.root, self._most_bytes = folder, most_bytes
        self._sizes: dict[str, int] = {}  # least recently used first
        self._in_use: Counter[str] = Counter()
        self._lock = Lock()
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(0o700, parents=True)

    @contextmanager
    def holding(self, digests: Collection[str]) -> Iterator[set[str]]:
        """Keeps these from being dropped, and tells which of them are missing."""
        with self._lock:
            self._in_use.update(digests)
            for digest in self._sizes.keys() & digests:
                self._sizes[digest] = self._sizes.pop(digest)
            missing = set(digests) - self._sizes.keys()
        try:
            yield missing
        finally:
            with self._lock:
                self._in_use.subtract(digests)

    def add(self, digest: str, packed: bytes, program: str) -> None:
        with tempfile.TemporaryDirectory(dir=self.root) as scratch:
            archive, folder = Path(scratch, "bot.zip"), Path(scratch, "files")
            archive.write_bytes(packed)
            folder.mkdir()
            unpack(archive, folder)
            tidy(folder, program)
            size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
            with self._lock:
                if digest not in self._sizes:
                    self._make_room(size)
                    folder.rename(self.root / digest)
                    self._sizes[digest] = size

    def _make_room(self, size: int) -> None:
        for digest in [digest for digest in self._sizes if not self._in_use[digest]]:
            if sum(self._sizes.values()) + size > self._most_bytes:
                del self._sizes[digest]
                shutil.rmtree(self.root / digest)
