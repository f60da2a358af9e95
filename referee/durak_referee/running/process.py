"""Runs a bot's program once, outside the sandbox."""

import asyncio
import errno
import math
import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic
from typing import Any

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


class BotProcess:
    def __init__(self, bot: BotSpec, report: BotReport) -> None:
        self.bot = bot
        self._report = report
        self._queue = QueueMeter()
        self._metered = -math.inf

    async def start(self, target: str, token: str) -> None:
        variables = {"DURAK_REFEREE": target, "DURAK_SEAT_TOKEN": token, "PYTHONUNBUFFERED": "1"}
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(_LOCALE_VARIABLES)}
        command = command_for(self.bot)
        await self._spawn(
            command,
            stdin=asyncio.subprocess.DEVNULL,
            cwd=self.bot.folder,
            env=inherited | variables | {"LANG": "C.UTF-8"} | python_path(self.bot, command),
        )

    async def _spawn(self, command: Sequence[str], **options: Any) -> None:
        self._output, writer = os.pipe()
        try:
            self._process = await asyncio.create_subprocess_exec(
                *command,
                stdout=writer,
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
