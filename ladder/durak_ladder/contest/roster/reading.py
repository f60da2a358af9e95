"""Reads a class list, as spreadsheets and course systems save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from durak_ladder.contest.spreadsheets import unescaped
from durak_ladder.names import OWNER_MARKS, checked_name, name_key
from durak_referee.config_files import shortened
from durak_referee.errors import ArenaError
from durak_referee.text import one_line
from durak_rules.files import as_text

MAX_BYTES = 2 * 10**6
MAX_MEMBERS = 5000
MAX_CELL = 200
HEADER_WITHIN = 30
MOST_SHOWN = 20
_SEPARATORS = ",;\t|"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Headers are compared without spaces, punctuation or case. If a file has two, the earlier one wins.
_SPELLINGS = {
    "team": "team teamname teams group groupname groups",
    "name": "name fullname studentname membername student member participant",
    "first": "firstname givenname forename first",
    "last": "lastname surname familyname last",
    "email": "email emailaddress mail studentemail",
}

Columns = dict[str, int]
NumberedRows = Iterator[tuple[int, list[str]]]


class Student(NamedTuple):
    line: int
    team: str
    name: str
    email: str


def read_roster(path: Path) -> list[Student]:
    """Reads the students from a CSV file. One error names all the bad rows."""
    header, columns, rows = _find_table(path, _read_text(path))
    students: list[Student] = []
    faults: dict[int, str] = {}
    seen: dict[object, int] = {}
    for line, cells in rows:
        if not any(cells) or cells == header:  # The header repeats where two lists were joined.
            continue
        if len(students) + len(faults) == MAX_MEMBERS:
            raise ArenaError(f"{path} is over the limit of {MAX_MEMBERS:,} members")
        try:
            student = _parse_student(line, cells, header, columns)
            who = name_key(student.email) or (name_key(student.team), name_key(student.name))
            if seen.setdefault(who, line) != line:
                same = "address" if student.email else "team and name, and no address,"
                raise ArenaError(f"it has the same {same} as line {seen[who]}")
            students.append(student)
        except ArenaError as error:
            faults[line] = str(error)
    refuse_rows(path, faults)
    if not students:
        raise ArenaError(f"{path} has nobody under its header: add a row for each member")
    return students


def refuse_rows(path: Path, faults: dict[int, str]) -> None:
    """Raises an error that lists the faults by line number, unless there are none."""
    lines = [f"\n  line {line}: {one_line(fault)}" for line, fault in sorted(faults.items())]
    if len(lines) > MOST_SHOWN:
        lines[MOST_SHOWN:] = [f"\n  and {len(lines) - MOST_SHOWN:,} more"]
    if lines:
        raise ArenaError(f"nothing is imported. Mend these rows of {path}:{''.join(lines)}")


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if data.startswith(_WORKBOOKS):
            raise ArenaError(f"{path} is a workbook: save its sheet as CSV")
        if len(data) > MAX_BYTES:
            raise ArenaError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB")
        return as_text(io.BytesIO(data)).read()
    except OSError as error:
        raise ArenaError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise ArenaError(f"{path} cannot be read as text: save it as CSV in UTF-8") from None


def _find_table(path: Path, text: str) -> tuple[list[str], Columns, NumberedRows]:
    """Finds the header and the rows under it. The right separator is one that yields a header."""
    lines = text.split("\n")
    for above, line in enumerate(lines[:HEADER_WITHIN]):
        for separator in _SEPARATORS:
            header = next(_split_rows(path, [line[:10_000]], separator, above))[1]
            if columns := _find_columns(header):
                return header, columns, _split_rows(path, lines[above + 1 :], separator, above + 1)
    raise ArenaError(
        f"{path} has no header in its first {HEADER_WITHIN} lines: "
        "name its columns team, name and, if you like, email"
    )


def _split_rows(path: Path, lines: Sequence[str], separator: str, above: int) -> NumberedRows:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    line = above + 1
    try:
        for cells in reader:
            # Keep a line break so that it is refused later: it usually means a lost quotation mark.
            cells = [re.sub(r"[^\S\n]+", " ", cell).strip() for cell in cells]
            yield line, [unescaped(unicodedata.normalize("NFC", cell)) for cell in cells]
            line = above + reader.line_num + 1
    except csv.Error:
        refuse_rows(path, {line: "a cell never ends: check its quotation marks"})


def _find_columns(header: Sequence[str]) -> Columns | None:
    words = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    columns = {
        column: words.index(spelling)
        for column, spellings in _SPELLINGS.items()
        for spelling in reversed(spellings.split())
        if spelling in words
    }
    if "first" in columns and "last" not in columns and "name" in columns:
        columns["last"] = columns.pop("name")
    if "last" in columns and "first" not in columns and "name" in columns:
        columns["first"] = columns.pop("name")
    if {"first", "last"} <= columns.keys():
        columns.pop("name", None)
    elif "name" not in columns:
        return None
    return columns if "team" in columns else None


def _parse_student(line: int, cells: list[str], header: list[str], columns: Columns) -> Student:
    named = max(index for index, title in enumerate(header) if title) + 1
    if any(cells[len(header) :]) or (len(cells) > len(header) and not all(cells[:named])):
        raise ArenaError("it has more cells than the header: put a name with a comma in quotes")
    row = {column: cells[index] if index < len(cells) else "" for column, index in columns.items()}
    name = row["name"] if "name" in row else f"{row['first']} {row['last']}".strip()
    team, email = row["team"], row.get("email", "")
    if "\n" in team + name + email:
        raise ArenaError("a cell runs over several lines: check its quotation marks")
    if not name:
        raise ArenaError("it has no name")
    if not team:
        raise ArenaError(f"{shortened(name)} has no team: write one in every row")
    if len(name) > MAX_CELL or one_line(name) != name:
        raise ArenaError(f"a name has up to {MAX_CELL} characters, and no control characters")
    is_plain = len(email) <= MAX_CELL and one_line(email) == email
    if email and not (is_plain and re.fullmatch(r"[^@\s]+@[^@\s]+", email)):
        raise ArenaError(f"{shortened(email)} is not an email address")
    return Student(line, checked_name(team, OWNER_MARKS), name, email)
