"""Finds and ends the processes that bots leave behind."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

PR_SET_CHILD_SUBREAPER = 36


@contextmanager
def owning_children() -> Iterator[None]:
    """Ends every descendant on leaving. Only for a process that starts nothing but bots."""
    if sys.platform == "linux":  # makes this process the parent of any daemon that a bot starts
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        yield
    finally:
        _end_children()


def _end_children() -> None:
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                children = psutil.Process().children(recursive=True)
                for child in children:
                    with suppress(psutil.Error):
                        child.kill()
                os.waitpid(-1, 0)
