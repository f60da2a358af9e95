"""Reads the students of a class list, as spreadsheets and course systems save it."""

from collections.abc import Mapping
from typing import NamedTuple

from durak_ladder.contest.roster.columns import (
    ADDRESS,
    Columns,
    Picks,
    Sheet,
    columns_of,
    other_members,
    require_chosen,
    sheet_in,
)
from durak_ladder.contest.roster.tables import Row, tables_in
from durak_ladder.names import OWNER_MARKS, checked_name, name_key
from durak_ladder.store.people.users import TOKEN_PREFIX
from durak_referee.config_files import shortened
from durak_referee.errors import ArenaError
from durak_referee.text import listed, one_line

MAX_CELL = 200
MOST_SHOWN = 20


class Student(NamedTuple):
    line: int
    team: str
    name: str
    email: str
    details: Mapping[str, str] = {}
    """These are the row's other cells, by their titles."""


class Roster(NamedTuple):
    file: str
    students: list[Student]
    how_read: str = ""
    """These sentences say which encoding, columns and lines were used."""


def open_sheet(file: str, data: bytes, picks: Picks, encoding: str = "") -> Sheet:
    return sheet_in(file, tables_in(file, data, encoding), picks)


def read_roster(sheet: Sheet, picks: Picks) -> Roster:
    """Reads the students. One error names all the bad rows."""
    require_chosen(sheet, columns := columns_of(sheet, picks))
    partners = other_members(sheet, columns.name or [])
    others = _other_columns(sheet, columns, partners)
    students: list[Student] = []
    faults: dict[int, str] = {}
    seen: dict[object, int] = {}
    skipped = []
    for row in sheet.rows:
        team, name, email = (_cell(row, indexes) for indexes in columns)
        # A gradebook has rows such as "Points Possible" between its header and its students.
        is_preamble = not (students or faults or team or email) and (columns.email or not name)
        # On a form, a small team leaves the columns for further members empty.
        if is_preamble or (partners and not (name or email)):
            skipped.append(f"{row.line} ({shortened(name)})" if name else str(row.line))
            continue
        try:
            _check_row(sheet, row, team, name, email)
            who = name_key(email) or (name_key(team), name_key(name))
            if seen.setdefault(who, row.line) != row.line:
                same = "address" if email else "team and name, and no address,"
                raise ArenaError(f"it has the same {same} as line {seen[who]}")
            details = {title: one_line(_cell(row, [index])) for title, index in others.items()}
            students.append(
                Student(row.line, checked_name(team, OWNER_MARKS), name, email, details)
            )
        except ArenaError as error:
            faults[row.line] = str(error)
    refuse_rows(sheet.file, faults)
    if not students:
        raise ArenaError(f"{sheet.file} has nobody with a team: check its columns")
    team, name, email = (" and ".join(map(sheet.label, each or ())) for each in columns)
    how_read = f"Read {sheet.file} in {sheet.source}. The team is in column {team}, the name in "
    how_read += f"{name}, and {f'the address in {email}' if email else 'no column has addresses'}."
    how_read += f" Skipped these lines, which hold no member: {listed(skipped)}." * bool(skipped)
    if set(columns.team or ()) & {*(columns.name or ()), *(columns.email or ())}:
        how_read += " Everybody can see teams' names. To hide the members', rename the teams."
    return Roster(sheet.file, students, how_read)


def refuse_rows(file: str, faults: dict[int, str], advice: str = "Mend these rows") -> None:
    """Raises an error that lists the faults by line number, unless there are none."""
    lines = [f"\n  line {line}: {one_line(fault)}" for line, fault in sorted(faults.items())]
    if len(lines) > MOST_SHOWN:
        lines[MOST_SHOWN:] = [f"\n  and {len(lines) - MOST_SHOWN:,} more"]
    if lines:
        raise ArenaError(f"nothing is imported. {advice} of {file}:{''.join(lines)}")


def _cell(row: Row, indexes: list[int] | None) -> str:
    return " ".join(row.cells[n] for n in indexes or () if n < len(row.cells)).strip()


def _other_columns(sheet: Sheet, columns: Columns, partners: list[int]) -> dict[str, int]:
    """Maps titles to the columns that go into the grades. A list of tokens must never get there."""
    used = {index for indexes in columns for index in indexes or ()}
    # Where a row holds several members, the columns of each begin with their name.
    own = min(columns.name or [0])
    first = own if any(index < own for index in partners) else 0
    end = min((index for index in partners if index > own), default=len(sheet.titles))
    others: dict[str, int] = {}
    for index, title in enumerate(map(one_line, sheet.titles[first:end]), first):
        has_tokens = any(cell.startswith(TOKEN_PREFIX) for cell in sheet.column(index))
        if title and index not in used and not has_tokens:
            others[f"{title} ({index + 1})" if title in others else title] = index
    return others


def _check_row(sheet: Sheet, row: Row, team: str, name: str, email: str) -> None:
    cells, titles = row.cells, sheet.titles
    named = max(index for index, title in enumerate(titles) if title) + 1
    if any(cells[len(titles) :]) or (len(cells) > len(titles) and not all(cells[:named])):
        raise ArenaError("it has more cells than the header: put a name with a comma in quotes")
    if "\n" in team + name + email:
        raise ArenaError("a cell runs over several lines: check its quotation marks")
    if not name:
        raise ArenaError("it has no name")
    if not team:
        raise ArenaError(
            f"{shortened(name)} has no team: write one in every row, without merged cells"
        )
    if len(name) > MAX_CELL or one_line(name) != name:
        raise ArenaError(f"a name has up to {MAX_CELL} characters, and no control characters")
    is_plain = len(email) <= MAX_CELL and one_line(email) == email
    if email and not (is_plain and ADDRESS.fullmatch(email)):
        raise ArenaError(f"{shortened(email)} is not an email address")
