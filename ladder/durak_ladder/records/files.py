"""Reads and writes record files, a line at a time."""

import fcntl
import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from durak_referee.errors import ArenaError
from durak_rules.files import Line, at_line, numbered_lines, verified
from durak_rules.records import Record, RecordError

NumberedRecord = tuple[int, Record]


def lines_of(path: Path, may_be_empty: bool = False) -> Generator[Line]:
    """Yields the numbered lines of a record file, and raises `ArenaError` if it cannot be read."""
    games = 0
    try:
        with closing(numbered_lines(path)) as lines:
            for line in lines:
                games += 1
                yield line
    except RecordError as error:
        raise ArenaError(str(error)) from None
    except OSError as error:
        raise ArenaError(f"cannot read {path}: {error.strerror or error}") from None
    if not games and not may_be_empty:
        raise ArenaError(f"{path} holds no games: `durak match --record FILE` writes some")


def numbered_games(file: Path, numbers: Sequence[int]) -> list[NumberedRecord]:
    """Returns the games with these numbers, each once, in the order asked for."""
    wanted, found = dict.fromkeys(numbers), {}
    for number, line in enumerate(lines_of(file), 1):
        if number in wanted:
            found[number] = checked(file, line)
            if len(found) == len(wanted):
                return [(number, found[number]) for number in wanted]
    raise ArenaError(f"{file} has no game {max(wanted)}: its games are 1 to {number}")


def checked(file: Path, line: Line) -> Record:
    try:
        return verified(file, line)
    except RecordError as error:
        raise ArenaError(str(error)) from None


def is_stream(path: Path) -> bool:
    """Returns whether the shell opened it. That may be a file to add to, so we never empty it."""
    return os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))


def line_error(path: Path, number: int, cause: object) -> ArenaError:
    return ArenaError(at_line(path, number, cause))


class RecordWriter:
    """Writes whole lines only. An old file is kept until there is a game to replace it with."""

    def __init__(self, path: Path) -> None:
        self._path, self._is_new, self._written = path, not os.path.lexists(path), 0
        with self._reporting():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("ab", buffering=0)
        if path.is_file() and not is_stream(path):
            self._lock()

    def write(self, records: Iterable[Record]) -> None:
        data = "".join([record.to_json() + "\n" for record in records]).encode()
        with self._reporting():
            if data and not self._written:
                self._cut_back()
            rest = memoryview(data)
            try:
                while rest:
                    rest = rest[self._file.write(rest) :]
            except OSError:
                self._cut_back()
                raise
            self._written += len(data)

    def close(self) -> None:
        self._file.close()
        if self._is_new and not self._written:
            self._path.unlink(missing_ok=True)

    def _lock(self) -> None:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._file.close()
            raise ArenaError(f"another run is writing {self._path}: name another file") from None
        except OSError:
            pass  # Some network file systems have no locks.

    def _cut_back(self) -> None:
        if not is_stream(self._path):
            with suppress(OSError):  # A pipe or a device has no length.
                self._file.truncate(self._written)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ArenaError(f"cannot write {self._path}: {error.strerror}") from None
