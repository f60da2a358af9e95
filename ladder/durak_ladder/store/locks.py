"""Holds lock files. The kernel drops a lock with its process, so `kill -9` leaves none behind."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from durak_referee.errors import ArenaError

SERVER, FINAL = "server.lock", "final.lock"


@contextmanager
def held(path: Path, refusal: str) -> Iterator[None]:
    with path.open("a") as lock:
        for _ in range(5):  # Try again, as `is_held` takes the lock for an instant.
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.02)
        else:
            raise ArenaError(refusal)
        yield


def is_held(path: Path) -> bool:
    try:
        with suppress(FileNotFoundError), path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False
