"""Starts `durak` quickly, by forking a process that has already imported its libraries.

The command still has a process of its own, imports the project's modules afresh, and ends as any
Python program does. Run as a program, this file is the template: the process that gets forked.
"""

import atexit
import gc
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module
from itertools import count
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import recv_handle, send_handle

# None of these starts a thread when it is imported, which a fork would lose.
LIBRARIES = """
    alembic.command alembic.config anyio._backends._asyncio chardet fastapi.staticfiles grpc
    grpc_health.v1.health grpc_reflection.v1alpha.reflection jinja2 markdown_it numpy.random
    prometheus_client psutil python_multipart rich.console sqlalchemy.dialects.postgresql
    sqlalchemy.dialects.sqlite sqlite3 tarfile tomlkit typer uvicorn.protocols.http.h11_impl
"""
# Python and the libraries read variables with these prefixes as they load, which is before a fork.
READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "LD_", "GRPC_", "PROTOCOL_BUFFERS_")
TEMPLATES_ENVIRONMENT = dict(os.environ)

_forks = count()
_sending = threading.Lock()


def can_fork(env):
    """Tells whether a fork would behave like a new Python that was started with `env`."""
    if "PYTEST_VERSION" not in os.environ:  # benchmarks measure time and memory of real starts
        return False
    changed = env.items() ^ TEMPLATES_ENVIRONMENT.items()
    return not any(name.startswith(READ_AT_START) for name, _ in changed)


class Fork:
    """Runs `python -c code *arguments`. Its methods are those of `subprocess.Popen`."""

    returncode = None

    def __init__(self, code, arguments, *, cwd, env, streams):
        """`streams` are the open files for its standard input, output and error."""
        self._reports, far_end = Pipe()
        with far_end, _sending:
            # Two templates take turns, so that commands that must agree hash strings differently.
            send_handle(_template(next(_forks) % 2), far_end.fileno(), None)
        for stream in streams:
            send_handle(self._reports, stream.fileno(), None)
        self._reports.send((code, arguments, os.path.abspath(cwd), dict(env)))
        self.pid = self._reports.recv()

    def poll(self, timeout=0):
        if self.returncode is None and self._reports.poll(timeout):
            with self._reports:
                self.returncode = self._reports.recv()
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(f"process {self.pid}", timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@cache
def _template(_number):
    """Starts a template, and returns the connection on which it takes requests."""
    requests, far_end = Pipe()
    with far_end:
        process = subprocess.Popen(
            [sys.executable, __file__, str(far_end.fileno())],
            # Python remembers whether its streams can seek, and a fork's may be pipes.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[far_end.fileno()],
            env=TEMPLATES_ENVIRONMENT,
        )
    atexit.register(process.communicate)
    atexit.register(requests.close)
    return requests


def _reap_children(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _fork_for_each_request(requests):
    """Returns the request's own connection, but only in a fork."""
    signal.signal(signal.SIGCHLD, _reap_children)
    with requests:
        while True:
            try:
                reports = Connection(recv_handle(requests))
            except EOFError:
                os._exit(0)
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return reports
            reports.close()


def _fork_and_report(reports):
    """Returns only in a second fork. The first one reports that fork's id and its exit status."""
    if pid := os.fork():
        try:
            reports.send(pid)
            reports.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        finally:
            os._exit(0)
    reports.close()


def _serve(requests):
    for library in LIBRARIES.split():
        import_module(library)
    gc.freeze()
    reports = _fork_for_each_request(requests)
    for number in range(3):
        os.dup2(stream := recv_handle(reports), number)
        os.close(stream)
    code, arguments, cwd, env = reports.recv()
    _fork_and_report(reports)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[1:], sys.path[0] = arguments, cwd
    exec(code, {})


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
