"""Keeps the files of uploaded bots, in one folder for each digest."""

import re
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from durak_ladder.errors import NotFoundError, UnavailableError
from durak_ladder.store.disk import flush, size_of
from durak_referee.bots.manifest import find_manifest
from durak_referee.bots.packing import zip_of


def own_folders(parent: Path) -> list[Path]:
    """--data may name a folder with somebody's own `incoming`, so only our names are touched."""
    return [p for p in parent.iterdir() if re.fullmatch("[0-9a-f]{32}", p.name) and p.is_dir()]


class BotFiles:
    """Call `keep` and `delete` only inside a write, so that they never run at the same time."""

    def __init__(self, data: Path) -> None:
        self.root = data / "bots"
        self.incoming = data / "incoming"
        self.candidates = data / "challenges"
        """This folder holds the bots that were uploaded for challenges that still wait."""
        for folder in (self.root, self.incoming, self.candidates):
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

    def zipped(self, digest: str, name: str) -> BinaryIO:
        """Returns a zip of a version's files, which is gone once it is closed."""
        folder, scratch = self.folder(digest), self.incoming / secrets.token_hex(16)
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        if not files:
            raise NotFoundError("the ladder no longer has the files of that version")
        scratch.mkdir()
        try:
            # A bot of one file is stored as `bot`, and takes its name from that file.
            if not find_manifest(folder) and "." not in name:
                named = scratch / f"{name}{files[0].suffix}"
                shutil.copy2(files[0], named)
                folder, files = scratch, [named]
            return zip_of(str(folder), files, scratch / ".zip").open("rb")
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def require_free(self, megabytes: int) -> None:
        if (free := shutil.disk_usage(self.root).free // 10**6) < megabytes:
            full = f"the ladder's disk is nearly full ({free} MB free)"
            raise UnavailableError(
                f"{full}: the organiser must make room",
                on_site=f"{full}: tell the organiser, and try again later",
            )
