"""The author's program, at the far end of two pipes."""

import fcntl
import os
import resource
import select
import signal
import subprocess
import sys
import termios
from contextlib import suppress
from typing import NoReturn

LONGEST_LINE = 4096


class Program:
    """Never blocks on a write, as the program may be waiting to have its own output read."""

    def __init__(self, command: list[str]) -> None:
        # Its end of the input stays open here too, to see how much is unread.
        self._input, self._to_it = os.pipe()
        self._from_it, output = os.pipe()
        try:
            self._process = subprocess.Popen(command, stdin=self._input, stdout=output)
        except OSError as error:
            there = isinstance(error, FileNotFoundError) and os.path.isfile(command[0])
            why = "its loader is missing, so link it statically" if there else error.strerror
            sys.exit(f"cannot run {command[0]}: {why}")
        os.close(output)
        os.set_blocking(self._to_it, False)
        self._unsent, self.half_line = bytearray(), b""
        self._has_hung_up = False

    def tell(self, lines: bytes) -> None:
        self._unsent += lines

    def exchange(self, seconds: float) -> list[bytes]:
        """Sends what fits, and returns the whole lines that come first, if any come that soon."""
        writing = [self._to_it] if self._unsent else []
        reading = [] if self._has_hung_up else [self._from_it]
        readable, writable, _ = select.select(reading, writing, [], seconds)
        if writable:
            with suppress(BlockingIOError):
                del self._unsent[: os.write(self._to_it, self._unsent)]
        if not readable:
            return []
        data = os.read(self._from_it, 1 << 16)
        self._has_hung_up = not data
        *lines, self.half_line = (self.half_line + data).split(b"\n")
        if len(self.half_line) > LONGEST_LINE:
            lines, self.half_line = [*lines, self.half_line], b""
        return lines

    @property
    def has_more_to_say(self) -> bool:
        return _unread(self._from_it)

    @property
    def has_read_all(self) -> bool:
        return not (self._unsent or _unread(self._input))

    def has_ended(self) -> bool:
        """And all that it said has been heard."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.05 if self._has_hung_up else 0)
        return self._process.returncode is not None and not self.has_more_to_say

    def cpu_seconds(self) -> float | None:
        """With its children's. None while one of them runs, or waits for a core."""
        import psutil

        with suppress(psutil.Error):
            head = psutil.Process(self._process.pid)
            family = [head, *head.children(recursive=True)]
            if all(member.status() == psutil.STATUS_SLEEPING for member in family):
                return sum(sum(member.cpu_times()[:4]) for member in family)
        return None

    def finish(self) -> None:
        """Ends its input, and waits for it to exit. The referee bounds that."""
        while self._unsent and not self.has_ended():
            self.exchange(0.05)
        os.close(self._to_it)
        while not (self._has_hung_up or self.has_ended()):
            self.exchange(0.05)
        self._process.wait()

    def kill(self) -> None:
        """Its children find their input at its end, and the referee ends any that stay."""
        self._process.kill()
        self._process.wait()
        for end in (self._input, self._to_it, self._from_it):
            os.close(end)

    def exit_alike(self) -> NoReturn:
        """So the referee sees the program's own crash, and deals with it as with any bot's."""
        status = self._process.returncode
        if status < 0:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            with suppress(OSError):  # SIGKILL has no handler to reset
                signal.signal(-status, signal.SIG_DFL)
            signal.raise_signal(-status)
        os._exit(abs(status))


def _unread(pipe: int) -> bool:
    return any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))
