"""Notices when a bot's files are edited or rebuilt while it plays."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from durak_referee.errors import RebuiltError
from durak_referee.spec import BotSpec, FileSnapshot


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def snapshot_of(path: Path, must_stay: bool = False) -> FileSnapshot:
    status, digest = path.stat(), file_digest(path) if must_stay else ""
    return FileSnapshot(path, status.st_size, status.st_ctime_ns, digest)


def require_same_build(bot: BotSpec) -> None:
    if path := next(_changed(snapshot for snapshot in bot.snapshots if snapshot.digest), None):
        raise RebuiltError(
            f"{path} changed during the run, which stops here so that {bot.name} stays one build. "
            "To work on a bot while it plays, name a copy or an archive of it, or use --sandbox."
        )


def changed_data(bot: BotSpec) -> list[Path]:
    return list(_changed(snapshot for snapshot in bot.snapshots if not snapshot.digest))


def _changed(snapshots: Iterable[FileSnapshot]) -> Iterator[Path]:
    for old in snapshots:
        try:
            touched = snapshot_of(old.path) != old._replace(digest="")
            if touched and (not old.digest or file_digest(old.path) != old.digest):
                yield old.path
        except OSError:
            yield old.path
