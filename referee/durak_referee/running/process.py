"""Runs a bot's program once, outside the sandbox."""

import asyncio
import errno
import math
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic
from typing import Any, NamedTuple

import psutil

from durak_referee.bots.programs import command_for, python_path
from durak_referee.bots.start_hints import about_missing_runtime
from durak_referee.errors import BotError, HostError
from durak_referee.result import BotReport, Cause, Fault
from durak_referee.running.clock import Clock
from durak_referee.running.priority import pass_on_priority
from durak_referee.running.usage import ProcessTree, QueueMeter
from durak_referee.spec import BotSpec, TimeControl

# Reading /proc is slow, and outside the sandbox nothing depends on it until a clock runs out.
METER_EVERY = 0.4
_HOST_ERRORS = {errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.ENOSPC}
# These variables are dropped, as in the sandbox, or the host's locale could decide games.
_LOCALE_VARIABLES = ("LC_", "LANGUAGE", "PYTHONIOENCODING", "PYTHONUTF8", "PYTHONCOERCECLOCALE")


class Address(NamedTuple):
    """Tells a process that speaks gRPC where its referee is."""

    target: str
    token: str

    def variables(self) -> dict[str, str]:
        return {"DURAK_REFEREE": self.target, "DURAK_SEAT_TOKEN": self.token}


class Pipes(NamedTuple):
    """The descriptors that a process which speaks lines gets as its standard streams."""

    stdin: int
    stdout: int


Contact = Address | Pipes


class BotProcess:
    def __init__(self, bot: BotSpec, report: BotReport) -> None:
        self.bot = bot
        self._report = report
        self._queue = QueueMeter()
        self._metered = -math.inf
        self.spawned = asyncio.Event()

    async def start(self, contact: Contact) -> None:
        variables = {"LANG": "C.UTF-8", "PYTHONUNBUFFERED": "1"}
        stdin, stdout = (
            contact if isinstance(contact, Pipes) else (asyncio.subprocess.DEVNULL, None)
        )
        if isinstance(contact, Address):
            variables |= contact.variables()
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(_LOCALE_VARIABLES)}
        # Every core has a match, so onnxruntime's spinning threads would only be in the way.
        inherited.setdefault("ORT_INTRA_OP_NUM_THREADS", "1")
        command = command_for(self.bot)
        await self._spawn(
            command,
            stdout,
            stdin=stdin,
            cwd=self.bot.folder,
            env=inherited | variables | python_path(self.bot, command),
        )

    async def _spawn(self, command: Sequence[str], stdout: int | None, **options: Any) -> None:
        """Without a `stdout`, all of the process's output goes to its log."""
        self._output, writer = os.pipe()
        try:
            self._process = await asyncio.create_subprocess_exec(
                *command,
                stdout=writer if stdout is None else stdout,
                stderr=writer,
                start_new_session=True,
                **options,
            )
        except OSError as error:
            os.close(self._output)
            if error.errno in _HOST_ERRORS:
                raise HostError(f"this machine cannot start a process: {error}") from None
            if error.errno == errno.ENOENT and os.path.isfile(command[0]):
                raise BotError(
                    about_missing_runtime(f"the loader of {command[0]}", in_sandbox=False)
                ) from None
            raise BotError(f"cannot run {command[0]}: {error.strerror}") from None
        except ValueError as error:
            os.close(self._output)
            raise BotError(f"its command cannot be run: {error}") from None
        finally:
            os.close(writer)
        pass_on_priority(self._process.pid)
        os.set_blocking(self._output, False)
        asyncio.get_running_loop().add_reader(self._output, self._read_output)
        self._tree = ProcessTree(self._process.pid)
        self.exited = asyncio.ensure_future(self._process.wait())
        self.spawned.set()

    def clock(self, control: TimeControl) -> Clock:
        return Clock(control)

    def read_meter(self, clock: Clock | None) -> Fault | None:
        """Updates the clock, and returns a fault if the bot is past a limit."""
        if clock and not clock.fault() and monotonic() - self._metered < METER_EVERY:
            return None
        self._metered = monotonic()
        queued = self._queue.read([f"/proc/{member.pid}" for member in self._tree.members()])
        self._report.peak_memory = max(self._report.peak_memory, self._tree.memory())
        if clock:
            clock.refund(queued)
        return None

    def cpu_seconds_if_idle(self) -> float | None:
        """Returns the CPU time of all its processes, or None while one runs or waits for a core."""
        with suppress(psutil.Error):
            members = self._tree.members(max_age=0)
            # On macOS psutil calls a sleeping process "running", so only its CPU time can tell.
            is_asleep = all(member.status() == psutil.STATUS_SLEEPING for member in members)
            if is_asleep or sys.platform == "darwin":
                return sum(sum(member.cpu_times()[:4]) for member in members)
        return None

    def explain(self, fault: Fault) -> Fault:
        """Returns the fault with its deeper cause, which only the sandbox can know."""
        return fault

    def exit_fault(self) -> Fault:
        status = self.exited.result()
        return Fault(Cause.CRASHED if status else Cause.CLOSED, describe_exit(status))

    async def stop(self) -> None:
        for member in self._tree.members(max_age=math.inf if self.exited.done() else 0):
            with suppress(psutil.Error):
                member.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        try:
            await asyncio.shield(self.exited)
        finally:
            self._read_output()
            asyncio.get_running_loop().remove_reader(self._output)
            os.close(self._output)

    def _read_output(self) -> None:
        with suppress(BlockingIOError):
            if data := os.read(self._output, 1 << 20):
                self._report.log.write(data)
            else:
                asyncio.get_running_loop().remove_reader(self._output)


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"it exited with status {status}"
    return f"it was killed by signal {-status} ({signal.strsignal(-status)})"
