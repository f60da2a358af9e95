"""CSV in which a spreadsheet takes no text for a formula, a date or another number."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Where lists are written with semicolons, a spreadsheet starts a new cell after each.
_FORMULA = r"""(?=[\s"]*[=+\-@])"""
_CELL_START = r"(?:^|(?<=;))"
# Such as 007, 1-2 and 1e5. A plain whole number reads the same either way.
_NUMBER = r"(?!(?:[1-9]\d{0,10}|0)$)(?=\d[\d .,:/+\-eE]*$)"
_RISKY = re.compile(f"{_CELL_START}{_FORMULA}|^{_NUMBER}")
_GUARDED = re.compile(f"{_CELL_START}'{_FORMULA}|^'{_NUMBER}")


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Numbers stay numbers, and None is an empty cell."""
    text = io.StringIO()
    cells = ([_RISKY.sub("'", c) if isinstance(c, str) else c for c in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows([header, *cells])
    return text.getvalue()


def unguarded(cell: str) -> str:
    """So that a file of ours can be read again."""
    return _GUARDED.sub("", cell)
