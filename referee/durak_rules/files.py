"""Reads text and record files. No other module of the rules touches a file."""

import io
import os
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from typing import cast

from durak_rules.records import Record, RecordError

MAX_LINE = 1 << 20

Line = tuple[int, str]
File = str | os.PathLike[str]


def as_text(data: io.BufferedIOBase | io.RawIOBase, encoding: str = "") -> io.TextIOWrapper:
    """Decodes a file in `encoding`, or in the one detected. Reading may raise `UnicodeError`."""
    import chardet  # It is slow to load, and most bots never read a file.

    # One byte more than chardet examines tells it that the file goes on.
    stream = io.BufferedReader(data, chardet.DEFAULT_MAX_BYTES + 1)
    encoding = encoding or chardet.detect(stream.peek())["encoding"] or "ascii"
    # A long file that starts in ASCII may have an accent further down.
    return io.TextIOWrapper(stream, "utf-8" if encoding == "ascii" else encoding)


def read_records(path: File) -> Iterator[Record]:
    """Yields the games of a record file. A wrong game raises `RecordError`, with its line."""
    for line in numbered_lines(path):
        yield verified(path, line)


def verified(path: File, line: Line) -> Record:
    try:
        record = Record.parse(line[1])
        record.verify()
    except RecordError as error:
        raise RecordError(at_line(path, line[0], error)) from None
    return record


def at_line(path: File, number: int, cause: object) -> str:
    return f"{path}, line {number}: {cause}"


def numbered_lines(path: File) -> Generator[Line]:
    """Yields the lines that are not blank. The path `-` is standard input, and gzip is unpacked."""
    import gzip
    import zlib

    number = 0
    try:
        with ExitStack() as stack:
            raw = sys.stdin.buffer if str(path) == "-" else stack.enter_context(open(path, "rb"))
            data = cast(io.BufferedReader, raw)
            packed = data.peek(2).startswith(b"\x1f\x8b")
            text = stack.enter_context(as_text(gzip.GzipFile(fileobj=data) if packed else data))
            while line := text.readline(MAX_LINE + 1):
                number += 1
                if len(line) > MAX_LINE:
                    raise RecordError(at_line(path, number, "over the limit of 1 MiB for one game"))
                if line := line.strip():
                    yield number, line
    except UnicodeError:
        where = f" after line {number:,}" if number else ""
        raise RecordError(f"{path} cannot be read as text{where}: save it as UTF-8") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise RecordError(f"cannot read {path}: {error}") from None
