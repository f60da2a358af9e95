"""Limits how often a visitor may try something."""

from collections import deque
from threading import Lock
from time import monotonic

from durak_ladder.errors import LimitError

MOST_IN_ALL = 2000


class Throttle:
    def __init__(self, per_hour: int) -> None:
        self._per_hour = per_hour
        self._tries: deque[tuple[float, str]] = deque()
        self._lock = Lock()

    def count(self, visitor: str) -> None:
        with self._lock:
            tries = self._tries
            while tries and tries[0][0] < monotonic() - 3600:
                tries.popleft()
            theirs = sum(who == visitor for _, who in tries)
            if theirs >= self._per_hour or len(tries) >= MOST_IN_ALL:
                raise LimitError("there have been too many tries from here: wait an hour")
            tries.append((monotonic(), visitor))
