"""Splits a roster's file into rows of cells, whether it is CSV or a workbook."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from typing import Any, NamedTuple

from durak_ladder.contest.spreadsheets import unescaped
from durak_ladder.errors import LadderError
from durak_referee.config_files import shortened
from durak_referee.errors import ArenaError
from durak_rules.files import as_text

MAX_BYTES = 2 * 10**6
MAX_UNPACKED = 20 * 10**6
MAX_CELLS = 500_000
_LAST_ROW = 2**20  # This is the limit of the format.
_SEPARATORS = ",;\t|"
_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    """One way to read a file: one of its sheets, or its text with one separator."""

    source: str
    """These words tell the organiser which sheet or which encoding was read."""
    rows: Iterator[Row]


def tables_in(file: str, data: bytes, encoding: str = "") -> list[Table]:
    if len(data) > MAX_BYTES:
        raise ArenaError(f"{file} is over the limit of {MAX_BYTES // 10**6} MB")
    if data.startswith((_ZIP, _OLD_WORKBOOK)):
        return _sheets(file, data)
    try:
        stream = as_text(io.BytesIO(data), encoding)
        text = stream.read().removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}")
    except UnicodeError:
        unread = f"{file} cannot be read as {encoding or 'text'}: save it as CSV in UTF-8"
        raise LadderError(f"{unread}, or name its --encoding", on_site=unread) from None
    except (LookupError, ValueError):
        raise ArenaError(f"there is no encoding {shortened(encoding)}: try windows-1250") from None
    return [Table(f"the encoding {stream.encoding}", _split(text, mark)) for mark in _SEPARATORS]


def _split(text: str, separator: str) -> Iterator[Row]:
    reader, line = (
        csv.reader(io.StringIO(f"{text}\n"), delimiter=separator, skipinitialspace=True),
        1,
    )
    try:
        for cells in reader:
            yield _tidied(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise ArenaError(f"a cell in line {line} never ends: check its quotation marks") from None


def _tidied(line: int, cells: Iterable[str]) -> Row:
    # A line break stays, and a name with one is refused, as it usually means a lost quotation mark.
    spaced = (re.sub(r"[^\S\n]+", " ", cell).strip() for cell in cells)
    return Row(line, [unescaped(unicodedata.normalize("NFC", cell)) for cell in spaced])


def _sheets(file: str, data: bytes) -> list[Table]:
    import openpyxl  # It is slow to load.

    too_large = ArenaError(f"{file} is too large for a roster: save only the class's rows as CSV")
    tables, cells = [], 0
    try:
        if (
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).filelist)
            > MAX_UNPACKED
        ):
            raise too_large
        with warnings.catch_warnings(action="ignore"):  # It warns of styles that it leaves out.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
                # Some programs store a wrong size, which would cut the rows short.
                sheet.reset_dimensions()
                rows = []
                for line, row in enumerate(sheet.rows, 1):
                    if (cells := cells + len(row)) > MAX_CELLS or line > _LAST_ROW:
                        raise too_large
                    if not row:
                        continue
                    rows.append(_tidied(line, map(_shown, row)))
                    while rows[-1].cells[-1:] == [""]:  # These cells have only a style.
                        rows[-1].cells.pop()
                tables.append(Table(f"the sheet {shortened(sheet.title)}", iter(rows)))
    except ArenaError:
        raise
    except Exception:  # A damaged workbook raises errors of many kinds.
        raise ArenaError(f"{file} is no .xlsx workbook that can be read: save it as CSV") from None
    return tables


def _shown(cell: Any) -> str:
    """Returns a cell's text. A student number keeps the zeros that its format gives it."""
    value = cell.value
    if isinstance(value, int | float) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) * (set(cell.number_format) == {"0"}))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value)
