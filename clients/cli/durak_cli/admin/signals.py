"""Lets a step of work end before a signal stops the program."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Puts off the first Ctrl-C, SIGTERM or SIGHUP until after the block. A second acts at once.

    Their handlers raise an exception at any line, and a library may log or swallow it there.
    """
    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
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
