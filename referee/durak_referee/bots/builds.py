"""Notices when a bot that runs where its author works is edited or rebuilt during a run."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from durak_referee.errors import RebuiltError
from durak_referee.spec import BotSpec, Stamp


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamp_of(path: Path, must_stay: bool = False) -> Stamp:
    status = path.stat()
    return Stamp(path, status.st_size, status.st_ctime_ns, file_digest(path) if must_stay else "")


def require_same_build(bot: BotSpec) -> None:
    if path := next(_changed(stamp for stamp in bot.stamps if stamp.digest), None):
        raise RebuiltError(
            f"{path} changed during the run, which stops here so that {bot.name} stays one build. "
            "To work on a bot while it plays, name a copy or an archive of it, or use --sandbox."
        )


def changed_data(bot: BotSpec) -> list[Path]:
    return list(_changed(stamp for stamp in bot.stamps if not stamp.digest))


def _changed(stamps: Iterable[Stamp]) -> Iterator[Path]:
    for old in stamps:
        try:
            touched = stamp_of(old.path) != old._replace(digest="")
            if touched and (not old.digest or file_digest(old.path) != old.digest):
                yield old.path
        except OSError:
            yield old.path
