"""Writes CSV in which a spreadsheet takes no text for a formula, a date or another number."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Where lists are written with semicolons, a spreadsheet starts a new cell after each.
_FORMULA = r"""(?=[\s"]*[=+\-@])"""
_CELL_START = r"(?:^|(?<=;))"
# This matches text such as 007, 1-2 and 1e5, but no plain whole number, which comes to no harm.
_NUMBER = r"(?!(?:[1-9]\d{0,10}|0)$)(?=\d[\d .,:/+\-eE]*$)"
_NEEDS_MARK = re.compile(f"{_CELL_START}{_FORMULA}|^{_NUMBER}")
_MARK = re.compile(f"{_CELL_START}'{_FORMULA}|^'{_NUMBER}")


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Puts a ' before risky text. Numbers stay numbers, and None becomes an empty cell."""
    text = io.StringIO()
    cells = ([_NEEDS_MARK.sub("'", c) if isinstance(c, str) else c for c in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows([header, *cells])
    return text.getvalue()


def unescaped(cell: str) -> str:
    """Removes the marks that `as_csv` adds, so that its files can be read again."""
    return _MARK.sub("", cell)
