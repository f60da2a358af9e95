"""Reads and writes record files, a line at a time."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar, cast

from durak_referee.errors import ArenaError
from durak_referee.text import encoding_of
from durak_rules.records import Record, RecordError

MAX_LINE = 1 << 20
T = TypeVar("T")


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines that are not blank. `-` is standard input, and gzip is unpacked."""
    number = games = 0
    try:
        with ExitStack() as stack:
            raw = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
            data = cast(io.BufferedReader, raw)
            if data.peek(2).startswith(b"\x1f\x8b"):
                data = cast(io.BufferedReader, gzip.GzipFile(fileobj=data))
            text = io.TextIOWrapper(data, encoding_of(data.peek(2)), errors="surrogateescape")
            while line := text.readline(MAX_LINE + 1):
                number += 1
                if len(line) > MAX_LINE:
                    raise line_error(path, number, "over the limit of 1 MiB for one game")
                if not line.isascii() and any("\udc80" <= c <= "\udcff" for c in line):
                    raise line_error(path, number, "not UTF-8: save the file as UTF-8")
                # Joined files have a BOM in the middle.
                if line := line.lstrip("\ufeff").strip():
                    games += 1
                    yield number, line
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise ArenaError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from None
    if not games:
        raise ArenaError(f"{path} holds no games: `durak match --record FILE` writes some")


def read_lines(path: Path, parse: Callable[[str], T]) -> Iterator[T]:
    for number, line in lines_of(path):
        try:
            yield parse(line)
        except RecordError as error:
            raise line_error(path, number, error) from None


def games_in(path: Path) -> Iterator[tuple[int, Record]]:
    """Each game, checked, with its number from 1."""
    return enumerate(read_lines(path, _verified), 1)


def game_in(path: Path, wanted: int) -> Record:
    for game, (number, line) in enumerate(lines_of(path), 1):
        if game == wanted:
            try:
                return _verified(line)
            except RecordError as error:
                raise line_error(path, number, error) from None
    raise ArenaError(f"{path} has no game {wanted}: its games are 1 to {game}")


def _verified(line: str) -> Record:
    record = Record.parse(line)
    record.verify()
    return record


def write_text(path: Path, text: str, source: Path | None = None) -> None:
    """Never over `source`, the file that the text was made from."""
    try:
        if source and path.exists() and source.exists() and path.samefile(source):
            raise ArenaError(f"{path} holds the games: name another file to write")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise ArenaError(f"cannot write {path}: {error.strerror}") from None


def line_error(path: Path, number: int, cause: object) -> ArenaError:
    return ArenaError(f"{path}, line {number}: {cause}")


class RecordWriter:
    """Writes whole lines only. An old file is kept until there is a game to replace it with."""

    def __init__(self, path: Path) -> None:
        self._path, self._is_new, self._written = path, not os.path.lexists(path), 0
        with self._reporting():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("ab", buffering=0)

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

    def _cut_back(self) -> None:
        with suppress(OSError):  # a pipe or a device has no length
            self._file.truncate(self._written)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ArenaError(f"cannot write {self._path}: {error.strerror}") from None
