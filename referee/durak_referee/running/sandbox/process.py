"""Runs a bot's program once, inside the sandbox."""

import asyncio
import os
import re
import signal
import socket
import struct
import sys
from contextlib import suppress

import psutil

from durak_referee.bots.programs import command_for, python_path
from durak_referee.errors import HostError, SandboxError
from durak_referee.result import BotReport, Cause, Fault
from durak_referee.running.clock import Clock, CpuClock
from durak_referee.running.priority import pass_on_priority
from durak_referee.running.process import Address, BotProcess, Contact, describe_exit
from durak_referee.running.sandbox.command import BOT_FOLDER, SOCKET, environment, sandboxed
from durak_referee.running.sandbox.meter import Meter
from durak_referee.running.waiting import wait_readable
from durak_referee.spec import BotKind, BotSpec, Sandbox, TimeControl

SCRATCH_FILES = 10_000
SET_UP_SECONDS = 60

# Runtimes print these when they are denied something. A match only changes a forfeit's cause.
_DENIALS = {
    Cause.MEMORY: r"MemoryError|out of memory|bad_alloc|memory allocation of|allocate memory",
    Cause.PROCESSES: r"Resource temporarily unavailable|can't start new thread|[Cc]annot fork",
    Cause.DISK: r"(?i)no space left on device",
}


class SandboxedProcess(BotProcess):
    def __init__(self, bot: BotSpec, report: BotReport, limits: Sandbox) -> None:
        super().__init__(bot, report)
        self._limits = limits
        self._meter: Meter | None = None
        self._first: psutil.Process | None = None
        self._was_over_memory = False
        self._reached: Cause | None = None

    async def start(self, contact: Contact) -> None:
        if sys.platform != "linux":
            raise HostError("the sandbox needs Linux")
        folder = None if self.bot.kind is BotKind.HOUSE else self.bot.folder
        if folder and not os.path.isdir(folder):
            raise HostError(f"the files of {self.bot.name} are missing from {folder}")
        command = command_for(self.bot, seen_at=BOT_FOLDER)
        variables = environment(self._limits) | python_path(self.bot, command, seen_at=BOT_FOLDER)
        address = stdin = stdout = None
        if isinstance(contact, Address):
            if not contact.target.startswith("unix://"):
                raise HostError("the sandbox needs a Unix socket rather than TCP")
            address = contact.target.removeprefix("unix://")
            os.chmod(address, 0o666)  # The socket's folder is private.
            variables |= contact._replace(target=f"unix://{SOCKET}").variables()
        else:
            stdin, stdout = contact
            for pipe in contact:
                os.fchmod(pipe, 0o666)  # This lets the bot open /dev/stdin and /dev/stdout.
        ours, theirs = socket.socketpair()
        with ours:
            ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
            with theirs, sandboxed(command, folder, address, self._limits, stdin) as (words, fds):
                await self._spawn(words, stdout, stdin=theirs, pass_fds=fds, cwd="/", env=variables)
            try:
                await self._release(ours)
            except BaseException as error:
                await self.stop()
                if not isinstance(error, OSError | psutil.Error):
                    raise
                raise SandboxError(self._report.log.end() or str(error)) from None

    async def _release(self, launcher: socket.socket) -> None:
        """Waits until the sandbox is ready, sets up the meter, and lets the bot start."""
        if not await wait_readable(launcher, SET_UP_SECONDS):
            raise OSError(f"bubblewrap did not set it up within {SET_UP_SECONDS} s")
        word, sender, *_ = launcher.recvmsg(1, socket.CMSG_SPACE(12))
        if not word:
            raise OSError("bubblewrap exited")
        pid = struct.unpack("iII", sender[0][2])[0]
        self._first = psutil.Process(pid).parent()
        self._meter = Meter(pid)
        pass_on_priority(pid)
        with suppress(OSError), open(f"/proc/{pid}/oom_score_adj", "w") as score:
            score.write("1000")  # If the host runs out of memory all the same, bots go first.
        os.fchmod(self._output, 0o666)  # This lets the bot open /dev/stderr.
        launcher.send(b"\n")

    def clock(self, control: TimeControl) -> Clock:
        return CpuClock(control)

    def read_meter(self, clock: Clock | None) -> Fault | None:
        if self._meter is None:
            return None
        usage = self._meter.read()
        self._report.peak_memory = max(self._report.peak_memory, usage.memory)
        if clock:
            clock.refund(usage.queued)
            clock.spend_cpu(usage.cpu)
        # While a program starts a child, both show the same memory for a moment.
        over = usage.memory > self._limits.memory_mb * 10**6
        if over and self._was_over_memory:
            return self._past(Cause.MEMORY)
        self._was_over_memory = over
        if usage.scratch_files > SCRATCH_FILES:
            return self._past(Cause.DISK)
        if not self.exited.done():
            full = usage.threads >= self._limits.processes - 2
            self._reached = Cause.PROCESSES if full else None if usage.scratch_free else Cause.DISK
        return None

    def exit_fault(self) -> Fault:
        status = self.exited.result()
        if 128 < status < 128 + signal.SIGRTMIN:  # bubblewrap reports a signal in this way.
            return Fault(Cause.CRASHED, describe_exit(128 - status))
        return super().exit_fault()

    def explain(self, fault: Fault) -> Fault:
        if fault.cause in (Cause.ILLEGAL, Cause.PROTOCOL, *_DENIALS):
            return fault
        words = fault.detail if fault.cause is Cause.RESIGNED else self._report.log.end()
        denied = next((cause for cause, sign in _DENIALS.items() if re.search(sign, words)), None)
        if cause := denied or self._reached:
            return Fault(cause, f"{self._past(cause).detail} ({fault})")
        return fault

    async def stop(self) -> None:
        if self._first:
            # The first process's death ends the whole namespace, and then bubblewrap itself.
            with suppress(psutil.Error):
                self._first.kill()
            await asyncio.wait([self.exited], timeout=10)
        if self._meter:
            self._meter.close()
            self._meter = None
        await super().stop()

    def _past(self, cause: Cause) -> Fault:
        limits = self._limits
        limit = {
            Cause.MEMORY: f"{limits.memory_mb} MB of memory",
            Cause.PROCESSES: f"{limits.processes} processes and threads",
            Cause.DISK: f"{limits.scratch_mb} MB and {SCRATCH_FILES:,} files of scratch space",
        }[cause]
        return Fault(cause, f"it went past the limit of {limit}")
