"""Measures all processes of one sandbox, through its own /proc and scratch folder."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from durak_referee.running.sandbox.command import SCRATCH
from durak_referee.running.usage import QueueMeter, read_proc

_TICKS = os.sysconf("SC_CLK_TCK")
_MEMORY = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap|VmPTE):\s+(\d+)", re.MULTILINE)


class Usage(NamedTuple):
    cpu: float
    """This and `queued` are the seconds since the last reading."""
    queued: float
    memory: int
    threads: int
    scratch_free: int
    scratch_files: int


class Meter:
    def __init__(self, pid: int) -> None:
        self._proc = os.open(f"/proc/{pid}/root/proc", os.O_RDONLY)
        self._scratch = os.open(f"/proc/{pid}/root{SCRATCH}", os.O_RDONLY)
        self._queue = QueueMeter()
        self._own_ticks: dict[tuple[str, bytes], int] = {}
        self._sampled_ticks = self._charged_ticks = 0

    def close(self) -> None:
        os.close(self._proc)
        os.close(self._scratch)

    def read(self) -> Usage:
        pids = [name for name in os.listdir(self._proc) if name.isdigit()]
        own_ticks, family_ticks, memory, threads = {}, 0, 0, 0
        for pid in sorted(pids, key=int):  # Parents go first, so no reaped child counts twice.
            with suppress(OSError, IndexError):
                stat = read_proc(f"{pid}/stat", self._proc).rpartition(b")")[2].split()
                own_ticks[pid, stat[19]] = int(stat[11]) + int(stat[12])
                family_ticks += sum(map(int, stat[11:15]))
                threads += int(stat[17])
                memory += self._memory(pid)
        # Parents inherit the time of the children that they wait for. Sampling finds the time of
        # children that nobody waits for.
        self._sampled_ticks += sum(n - self._own_ticks.get(key, 0) for key, n in own_ticks.items())
        self._own_ticks = own_ticks
        before = self._charged_ticks
        self._charged_ticks = max(before, family_ticks, self._sampled_ticks)
        scratch = os.fstatvfs(self._scratch)
        return Usage(
            cpu=(self._charged_ticks - before) / _TICKS,
            queued=self._queue.read(pids, self._proc),
            memory=memory,
            threads=threads,
            scratch_free=scratch.f_bavail * scratch.f_frsize,
            scratch_files=scratch.f_files - scratch.f_ffree,
        )

    def _memory(self, pid: str) -> int:
        sizes = _MEMORY.findall(read_proc(f"{pid}/status", self._proc))
        if not sizes:  # The main thread has gone, but others may hold the memory.
            for thread in os.listdir(f"/proc/self/fd/{self._proc}/{pid}/task"):
                sizes = sizes or _MEMORY.findall(
                    read_proc(f"{pid}/task/{thread}/status", self._proc)
                )
        return 1024 * sum(map(int, sizes))
