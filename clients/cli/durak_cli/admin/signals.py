"""Lets a step of the server's work end before a signal stops it or reloads its settings."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class HangUp:
    """Takes SIGHUP as a request to reload, unless the server's terminal has closed."""

    def __init__(self) -> None:
        self._has_come = False
        # Under nohup, the server is meant to outlive its terminal.
        is_detached = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        self._terminals = [] if is_detached else list(filter(os.isatty, range(3)))
        signal.signal(signal.SIGHUP, lambda *_: setattr(self, "_has_come", True))

    def has_come(self) -> bool:
        if not self._has_come:
            return False
        self._has_come = False
        if not all(map(os.isatty, self._terminals)):
            sys.exit(128 + signal.SIGHUP)
        return True


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Puts off the first Ctrl-C or SIGTERM until after the block. A second acts at once.

    Their handlers raise an exception at any line, and a library may log or swallow it there.
    """
    numbers = signal.SIGINT, signal.SIGTERM
    usual = {number: handler for number in numbers if callable(handler := signal.getsignal(number))}
    held: list[int] = []

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def hold(number: int, _: object) -> None:
        held.append(number)
        restore()

    for number in usual:
        signal.signal(number, hold)
    try:
        yield
    finally:
        restore()
    if held:
        signal.raise_signal(held[0])
