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
    """On leaving, ends every child that came meanwhile. So it is not for a server.

    Earlier ones are spared: a shell hands us the reader of `--record >(gzip)` as a child.
    """
    if sys.platform == "linux":  # makes this process the parent of any daemon that a bot starts
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    spared = _children()
    try:
        yield
    finally:
        while children := _children() - spared:
            for child in children:
                with suppress(psutil.Error):
                    for process in (child, *child.children(recursive=True)):
                        with suppress(psutil.Error):
                            process.kill()
                    child.wait()


def _children() -> set[psutil.Process]:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:  # the usual case, and far quicker than a look at every process
        return set()
    return set(psutil.Process().children())
