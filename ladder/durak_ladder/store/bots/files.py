"""Keeps the files of uploaded bots, in one folder for each digest."""

import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from durak_ladder.errors import UnavailableError
from durak_ladder.store.disk import flush, size_of


class BotFiles:
    """Call `keep` and `delete` only inside a write, so that they never run at the same time."""

    def __init__(self, data: Path) -> None:
        self.root = data / "bots"
        self.incoming = data / "incoming"
        for folder in (self.root, self.incoming):
            folder.mkdir(0o700, exist_ok=True)

    def folder(self, digest: str) -> Path:
        return self.root / digest

    def keep(self, folder: Path, digest: str) -> None:
        """Moves a flushed folder from `incoming` into place, whole or not at all."""
        if size_of(self.folder(digest)) < size_of(folder):  # An earlier copy has lost files.
            self.delete([digest])
        if not self.folder(digest).exists():
            folder.rename(self.folder(digest))
        flush(self.root)

    def delete(self, digests: Iterable[str]) -> None:
        for folder in filter(Path.is_dir, map(self.folder, digests)):
            # Move it away first, so that half a folder never passes for a whole one. If this is cut
            # short, the server's next start clears what is left.
            trash = self.incoming / secrets.token_hex(16)
            trash.mkdir()
            folder.rename(trash / folder.name)
            shutil.rmtree(trash, ignore_errors=True)

    def require_free(self, megabytes: int) -> None:
        if (free := shutil.disk_usage(self.root).free // 10**6) < megabytes:
            full = f"the ladder's disk is nearly full ({free} MB free)"
            raise UnavailableError(
                f"{full}: the organiser must make room",
                on_site=f"{full}: tell the organiser, and try again later",
            )
