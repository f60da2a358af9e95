"""Measures what a bot's processes use of the machine."""

import os
from contextlib import suppress
from time import monotonic

import psutil


def read_proc(path: str, dir_fd: int | None = None) -> bytes:
    fd = os.open(path, os.O_RDONLY, dir_fd=dir_fd)
    try:
        return os.read(fd, 8192)
    finally:
        os.close(fd)


class QueueMeter:
    """Measures how long a bot waited for a core. Only Linux reports that, so elsewhere it is 0."""

    def __init__(self) -> None:
        self._waited: dict[str, int] = {}

    def read(self, processes: list[str], dir_fd: int | None = None) -> float:
        """Returns the longest wait of any thread in these `/proc` folders since the last call."""
        waited = {}
        for process in processes:
            with suppress(OSError):
                tasks = os.open(f"{process}/task", os.O_RDONLY, dir_fd=dir_fd)
                try:
                    for thread in os.listdir(tasks):
                        with suppress(OSError, IndexError):
                            waited[thread] = int(read_proc(f"{thread}/schedstat", tasks).split()[1])
                finally:
                    os.close(tasks)
        before, self._waited = self._waited, waited
        return max((ns - before.get(thread, 0) for thread, ns in waited.items()), default=0) / 1e9


class ProcessTree:
    """A process and its descendants. Finding those reads every process, so it is done seldom."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._members: list[psutil.Process] = []
        self._looked = -1e9

    def members(self, max_age: float = 2.0) -> list[psutil.Process]:
        if monotonic() - self._looked >= max_age:
            self._looked = monotonic()
            with suppress(psutil.Error):
                head = self._members[0] if self._members else psutil.Process(self._pid)
                self._members = [head, *head.children(recursive=True)]
        return self._members

    def memory(self) -> int:
        """Returns the resident bytes, without mapped files if the system tells those apart."""
        total = 0
        for member in self.members():
            with suppress(psutil.Error):
                used = member.memory_info()
                total += used.rss - getattr(used, "shared", 0)
        return total
