"""Ctrl-Z reaches only the command, so a referee stops its bots and its time when it sees that."""

import os
import time
from asyncio import SelectorEventLoop
from contextlib import suppress

import psutil

LOOK_EVERY = 0.2


class PausableLoop(SelectorEventLoop):
    _paused_seconds = 0.0

    def time(self) -> float:
        return super().time() - self._paused_seconds

    def pause_with_parent(self) -> None:
        """Blocks for as long as the parent is stopped, and keeps all descendants stopped meanwhile.

        This process itself runs on, as it must end the bots if the parent is killed instead.
        """
        if _parent_is_stopped():
            started = time.monotonic()
            _hold_descendants()
            self._paused_seconds += time.monotonic() - started


def _hold_descendants() -> None:
    stopped = set[psutil.Process]()
    try:
        # Until none is left, as one of them may have been starting a child.
        while _parent_is_stopped() and (
            running := set(psutil.Process().children(recursive=True)) - stopped
        ):
            stopped |= running
            for process in running:
                with suppress(psutil.Error):
                    process.suspend()
        while _parent_is_stopped():
            time.sleep(LOOK_EVERY)
    finally:
        for process in stopped:
            with suppress(psutil.Error):
                process.resume()


def _parent_is_stopped() -> bool:
    with suppress(psutil.Error):
        return psutil.Process(os.getppid()).status() == psutil.STATUS_STOPPED
    return False
