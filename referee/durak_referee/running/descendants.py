"""Finds, pauses and ends all processes that bots have started."""

import ctypes
import os
import sys
from asyncio import SelectorEventLoop
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic, sleep

import psutil

PR_SET_CHILD_SUBREAPER = 36
LOOK_EVERY = 0.2


@contextmanager
def owning_children() -> Iterator[None]:
    """Ends every child that was started within the block, so a server must not use it.

    Earlier children are spared, because a shell hands us the reader of `--record >(gzip)` as one.
    """
    if sys.platform == "linux":  # This process becomes the parent of any daemon that a bot starts.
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
    except ChildProcessError:  # This usual case is far quicker than a look at every process.
        return set()
    return set(psutil.Process().children())


class PausableLoop(SelectorEventLoop):
    """Ctrl-Z reaches only the command, so a worker's loop pauses its bots and its time itself."""

    # The clocks read this on every move, so it is the plain function until the first pause.
    time = staticmethod(monotonic)

    def pause_with_parent(self) -> None:
        """Blocks for as long as the parent is stopped, and keeps all descendants stopped meanwhile.

        This process itself runs on, as it must end the bots if the parent is killed instead.
        """
        if _parent_is_stopped():
            stopped_at = self.time()
            with descendants_stopped(_parent_is_stopped):
                while _parent_is_stopped():
                    sleep(LOOK_EVERY)
            behind = monotonic() - stopped_at
            self.time = lambda: monotonic() - behind


@contextmanager
def descendants_stopped(is_still_wanted: Callable[[], bool]) -> Iterator[None]:
    stopped = set[psutil.Process]()
    try:
        # This repeats until none is left, because one of them may have been starting a child.
        while is_still_wanted() and (
            running := set(psutil.Process().children(recursive=True)) - stopped
        ):
            stopped |= running
            for process in running:
                with suppress(psutil.Error):
                    process.suspend()
        yield
    finally:
        for process in stopped:
            with suppress(psutil.Error):
                process.resume()


def _parent_is_stopped() -> bool:
    with suppress(psutil.Error):
        return psutil.Process(os.getppid()).status() == psutil.STATUS_STOPPED
    return False
