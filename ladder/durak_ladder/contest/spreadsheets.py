"""Writes CSV in which a spreadsheet takes no text for a formula, a date or another number."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain

# Where lists are written with semicolons, a spreadsheet starts a new cell after each.
_FORMULA = r"""(?=[\s"]*[=+\-@])"""
_CELL_START = r"(?:^|(?<=;))"
# This matches text such as 007, 1-2 and 1e5, but no plain whole number, which comes to no harm.
_NUMBER = r"(?!(?:[1-9]\d{0,10}|0)$)(?=\d[\d .,:/+\-eE]*$)"
_NEEDS_MARK = re.compile(f"{_CELL_START}{_FORMULA}|^{_NUMBER}")
_IS_FORMULA = re.compile(f"{_CELL_START}{_FORMULA}")
_MARK = re.compile(f"{_CELL_START}'{_FORMULA}|^'{_NUMBER}")


class Verbatim(str):
    """This text goes back to a course system, which must find a number such as 007 as it was."""


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Puts a ' before risky text. Numbers stay numbers, and None becomes an empty cell."""
    text = io.StringIO()
    cells = (map(_marked, row) for row in chain([header], rows))
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue()


def as_file(text: str) -> bytes:
    """Without a byte order mark, a spreadsheet would not read the file as UTF-8."""
    return text.encode("utf_8_sig")


def _marked(cell: object) -> object:
    risky = _IS_FORMULA if isinstance(cell, Verbatim) else _NEEDS_MARK
    return risky.sub("'", cell) if isinstance(cell, str) else cell


def unescaped(cell: str) -> str:
    """Removes the marks that `as_csv` adds, so that its files can be read again."""
    return _MARK.sub("", cell)
