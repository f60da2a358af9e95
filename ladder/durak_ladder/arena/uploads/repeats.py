"""Makes a web form act once when a browser sends it twice, as after a double click."""

from collections.abc import Callable
from threading import Lock
from typing import Generic, TypeVar

from cachetools import TTLCache

REPEAT_SECONDS = 600
MOST_SENDERS = 10_000

T = TypeVar("T")


class LatestForms(Generic[T]):
    """Remembers each sender's latest form that worked, and the answer to it."""

    def __init__(self) -> None:
        self._latest: TTLCache[str, tuple[object, T]] = TTLCache(MOST_SENDERS, REPEAT_SECONDS)
        self._lock = Lock()

    def answer(self, sender: str, form: object, act: Callable[[], T]) -> T:
        """Calls `act`, unless the form is a repeat. Pass a sender's forms one at a time."""
        with self._lock:
            latest = self._latest.get(sender)
        answer = latest[1] if latest and latest[0] == form else act()
        with self._lock:
            self._latest[sender] = form, answer
        return answer

    def forget(self, sender: str) -> None:
        with self._lock:
            self._latest.pop(sender, None)
