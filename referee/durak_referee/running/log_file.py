"""Keeps all that a bot prints, in a file that the parts of a run add to in turn."""

import fcntl
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from durak_referee.errors import HostError
from durak_referee.result import Log

HEADING = "[referee] Output for "
MOST_BYTES = 10**9  # or a bot that prints in a loop would fill the disk
_FULL = b"\n[referee] This log is full, at 1 GB. The rest is cut.\n"


@contextmanager
def kept_whole(log: Log, path: Path, title: str) -> Iterator[None]:
    """Adds the output in one piece at the end, however that comes, so that parts do not mingle."""
    failures: list[OSError] = []

    def hold(data: bytes) -> None:
        try:
            if not failures and held.tell() < MOST_BYTES:
                held.write(data)
        except OSError as error:  # raised here, it would pass for trouble with the bot
            failures.append(error)

    try:
        with tempfile.TemporaryFile(dir=path.parent) as held:
            log.also_to = hold
            try:
                yield
            finally:
                log.also_to = None
                if held.tell():
                    _add(held, path, title)
    except OSError as error:
        failures.append(error)
    if failures:
        raise HostError(f"cannot write logs to {path.parent}: {failures[0].strerror}")


def _add(held: BinaryIO, path: Path, title: str) -> None:
    held.seek(0)
    with path.open("ab") as file, io.TextIOWrapper(held, "utf-8", "replace", "") as text:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(file, fcntl.LOCK_EX)
        room, piece = MOST_BYTES - os.fstat(file.fileno()).st_size, ""
        if room <= 0:
            return
        room -= file.write(f"{HEADING}{title}\n".encode())
        while room > 0 and (more := text.read(min(room, 1 << 20))):
            room -= file.write((piece := more).encode())
        file.write(_FULL if room <= 0 else b"" if piece.endswith("\n") else b"\n")
