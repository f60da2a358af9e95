"""Reads files as people save them. It is the only module of the rules that touches any."""

import io
import math
import os
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from typing import cast

from durak_rules.records import Record, RecordError

MAX_LINE = 1 << 20
_SAMPLE_BYTES = 200_000
# What Notepad, PowerShell and spreadsheets write. More code pages make short files ambiguous.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251"]

Line = tuple[int, str]
File = str | os.PathLike[str]


def as_text(data: io.BufferedIOBase | io.RawIOBase) -> io.TextIOWrapper:
    """The one way from a user's bytes to text. Reading it may raise `UnicodeError`."""
    from charset_normalizer import from_bytes

    stream = io.BufferedReader(data, _SAMPLE_BYTES)
    if len(sample := stream.peek()) == _SAMPLE_BYTES:
        sample = sample[: (sample.rfind(b"\n") + 1) // 2 * 2]  # whole lines, in UTF-16 too
    fitting = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
    # Left to itself, it takes a short Russian name in UTF-8 for a code page.
    ranked = [match.encoding for match in fitting] or ["utf_8"]
    return io.TextIOWrapper(stream, "utf_8_sig" if "utf_8" in ranked else ranked[0])


def read_records(path: File) -> Iterator[Record]:
    """The games of a record file, in order. A wrong one raises `RecordError`, with its line."""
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
    """Those that are not blank. `-` is standard input, and gzip is unpacked."""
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
                # Joined files have a BOM in the middle.
                if line := line.lstrip("\ufeff").strip():
                    yield number, line
    except UnicodeError:
        where = f" after line {number:,}" if number else ""
        raise RecordError(f"{path} cannot be read as text{where}: save it as UTF-8") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise RecordError(f"cannot read {path}: {error}") from None
