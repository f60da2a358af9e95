"""Starts and ends the arena's own child processes, such as the worker that referees a match."""

import gc
import os
import pickle
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from typing import Any, Self

EXIT_SECONDS = 15

# Imports are most of a start, so they run at the lower priority, and without garbage collection.
_START = (
    "import gc; gc.disable(); from durak_referee.running.priority import lower_priority; "
    f"lower_priority({{}}); from {__name__} import run_main; run_main()"
)


class HelperProcess:
    """Runs `main(pipe, *arguments)` of a module in a new Python process.

    If `main` starts bots, it must end them on SIGTERM, and when its pipe closes because the parent
    has died. The process has a session of its own, so Ctrl-C cannot interrupt that.
    """

    def __init__(self, module: str, *arguments: object, niceness: int = 0) -> None:
        self.pipe, self._far_end = Pipe()
        self._command = [sys.executable, "-P", "-c", _START.format(niceness), module]
        self._arguments = arguments

    def start(self) -> Self:
        try:
            # The arguments go in a file, because long ones would block the parent on a pipe.
            with self._far_end, tempfile.TemporaryFile() as arguments:
                pickle.dump(self._arguments, arguments)
                arguments.seek(0)
                self.process = subprocess.Popen(
                    [*self._command, str(self._far_end.fileno())],
                    stdin=arguments,
                    stdout=subprocess.DEVNULL,
                    pass_fds=[self._far_end.fileno()],
                    env={"GRPC_VERBOSITY": "NONE", "GRPC_ENABLE_FORK_SUPPORT": "0", **os.environ},
                    start_new_session=True,
                )
        except OSError:
            self.pipe.close()
            raise
        return self

    def send(self, message: object) -> None:
        with suppress(OSError):  # If the process has died, `receive` says so.
            self.pipe.send(message)

    def receive(self) -> Any:
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            raise ChildProcessError("its process died") from None

    def close(self) -> None:
        """Tells the process to end, and waits until it has."""
        self.pipe.close()
        self.process.terminate()
        try:
            self.process.wait(EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def run_main() -> None:
    """Runs in the new process."""
    module = import_module(sys.argv[1])
    gc.freeze()
    gc.enable()
    with suppress(EOFError, ConnectionError):
        module.main(Connection(int(sys.argv[2])), *pickle.load(sys.stdin.buffer))
    os._exit(0)  # The parent is waiting, and `main` has cleaned up.
