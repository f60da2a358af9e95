"""The log of `durak serve`, which no client can flood."""

import logging
from collections import Counter
from threading import Timer

from durak_referee.text import one_line

LINES = 5
SECONDS = 10
LONGEST_LINE = 1000
VISITORS = "ladder.visitors"
"""The logger for whatever a client can make the ladder say as often as it likes."""


def start_logging() -> None:
    handler = _Rationed()
    handler.setFormatter(_OneLine("%(asctime)s %(levelname)-7s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.captureWarnings(True)
    logging.getLogger("ladder").setLevel(logging.INFO)


def _is_own(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] == "ladder" and record.name != VISITORS


class _OneLine(logging.Formatter):
    """A bot's words must not pass for a line of ours."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        line = one_line(super().formatMessage(record))
        return line if _is_own(record) else line[:LONGEST_LINE]


class _Rationed(logging.StreamHandler):  # type: ignore[type-arg]
    """Each source and level has a ration of its own, so that noise hides no error."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: Counter[tuple[str, int]] = Counter()

    def emit(self, record: logging.LogRecord) -> None:
        if not _is_own(record):
            if not self._seen:
                timer = Timer(SECONDS, self._sum_up)
                timer.daemon = True
                timer.start()
            self._seen[record.name, record.levelno] += 1
            if self._seen[record.name, record.levelno] > LINES:
                return
        super().emit(record)

    def close(self) -> None:
        self._sum_up()
        super().close()

    def _sum_up(self) -> None:
        assert self.lock
        with self.lock:
            left_out = sum(max(0, count - LINES) for count in self._seen.values())
            self._seen.clear()
        if left_out:
            words = f"Left out {left_out:,} more lines about clients in the last {SECONDS} s"
            self.handle(logging.LogRecord("ladder", logging.WARNING, "", 0, words, None, None))
