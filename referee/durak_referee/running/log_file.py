"""Keeps all that a bot prints, in a file that the parts of a run add to in turn."""

import fcntl
import hashlib
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from durak_referee.bots.archives import LOG_RECEIPTS
from durak_referee.errors import HostError
from durak_referee.result import HEAD_BYTES, TAIL_BYTES, Log

MOST_BYTES = 10**9  # Without a limit, a bot that prints in a loop would fill the disk.
# This line marks the end of a part's output, once the file is longer than 64 KiB.
_END = b"[referee] End of the output "


def is_own_log(path: Path) -> bool:
    """Returns whether the file is as a run left it. A log has no format, so a receipt tells."""
    with suppress(OSError):
        return _receipt_of(path).read_bytes() == _fingerprint(path)
    return False


def _receipt_of(log: Path) -> Path:
    return log.parent / LOG_RECEIPTS / log.name


def _fingerprint(log: Path) -> bytes:
    """Hashes only the log's size and end, because 1 GB is too much to read again for each part."""
    with log.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - (1 << 20)))
        return f"{size} {hashlib.sha256(file.read()).hexdigest()}\n".encode()


@contextmanager
def saving_to_file(log: Log, path: Path, title: str) -> Iterator[None]:
    """Adds the block's output to the file in one piece at its end, so that parts do not mingle."""
    failures: list[OSError] = []

    def hold(data: bytes) -> None:
        try:
            if not failures and held.tell() < MOST_BYTES:
                held.write(data)
        except OSError as error:  # Raised here, it would look like trouble with the bot.
            failures.append(error)

    with _reporting(path):
        held = tempfile.TemporaryFile(dir=path.parent)  # noqa: SIM115 (closing it may fail too)
    log.also_to = hold
    try:
        yield
    finally:
        log.also_to = None
        with _reporting(path), held:
            if held.tell():
                _add(held, path, title)
            if failures:
                raise failures[0]


def begin_log(path: Path, keep: bool) -> None:
    with _reporting(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("ab" if keep else "wb").close()


def add_cut_log(log: Log, path: Path) -> None:
    """Adds output that came from another machine, and so lacks its middle."""
    with _reporting(path):
        _add(io.BytesIO(log.text().encode()), path, "a run on a cluster")


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HostError(f"cannot write logs to {path.parent}: {error.strerror}") from None


def _add(held: BinaryIO, path: Path, title: str) -> None:
    held.seek(0)
    with path.open("ab") as file, io.TextIOWrapper(held, "utf-8", "replace", "") as text:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(file, fcntl.LOCK_EX)
        size, piece = os.fstat(file.fileno()).st_size, ""
        # Somebody else, such as the bot itself, may have written to the file meanwhile.
        is_own = path.is_file() and (not size or is_own_log(path))
        while size < MOST_BYTES and (more := text.read(min(MOST_BYTES - size, 1 << 20))):
            size += file.write((piece := more).encode())
        if piece and not piece.endswith("\n"):
            file.write(b"\n")
        if piece and size > HEAD_BYTES + TAIL_BYTES:
            what = f"for {title}" if size < MOST_BYTES else "that fits: a log holds 1 GB"
            file.write(_END + f"{what}\n".encode())
        if is_own:
            file.flush()
            with suppress(PermissionError):  # In a shared folder, the log is never replaced.
                _receipt_of(path).parent.mkdir(exist_ok=True)
                _receipt_of(path).write_bytes(_fingerprint(path))
