"""Limits how often a visitor may try something."""

from collections import deque
from threading import RLock
from time import monotonic

from durak_ladder.errors import LimitError

MOST_IN_ALL = 2000
_HOUR = 3600


class Throttle:
    def __init__(self, per_hour: int, what: str = "tries") -> None:
        self._per_hour, self._what = per_hour, what
        self._tries: deque[tuple[float, str]] = deque()
        self._lock = RLock()

    def check(self, address: str) -> None:
        """Refuses as `count` does, but counts nothing."""
        with self._lock:
            tries, hour_ago = self._tries, monotonic() - _HOUR
            while tries and tries[0][0] < hour_ago:
                tries.popleft()
            theirs = [at for at, whose in tries if whose == address]
            if len(theirs) >= self._per_hour:
                oldest, where = theirs[0], " from your network"
            elif len(tries) >= MOST_IN_ALL:
                oldest, where = tries[0][0], ""
            else:
                return
        minutes = min(60, int(oldest - hour_ago) // 60 + 1)
        raise LimitError(
            f"there have been too many {self._what}{where}: try again in {minutes} min"
        )

    def count(self, address: str) -> None:
        with self._lock:
            self.check(address)
            self._tries.append((monotonic(), address))
