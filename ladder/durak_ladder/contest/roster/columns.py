"""Finds a roster's header, and its columns for the team, the name and the address.

A column is taken only if nothing else could be meant. Otherwise the organiser picks one.
"""

import re
from collections.abc import Sequence
from itertools import chain, islice, takewhile
from typing import NamedTuple

from durak_ladder.contest.roster.tables import Row, Table
from durak_ladder.errors import LadderError
from durak_ladder.names import name_key
from durak_referee.config_files import shortened
from durak_referee.errors import ArenaError
from durak_referee.text import listed

HEADER_WITHIN = 30
MAX_MEMBERS = 5000
MAX_COLUMNS = 500
ADDRESS = re.compile(r"[^@\s]+@[^@\s]+")
NO_COLUMN = "none"
# Titles are compared without spaces, punctuation or case. If a file has two, the earlier one wins.
_SPELLINGS = {
    "team": ["team", "teamname", "teams"],
    "group": ["group", "groupname", "groups"],
    "name": ["name", "fullname", "studentname", "membername", "student", "member", "participant"],
    "first": ["firstname", "givenname", "forename", "first"],
    "last": ["lastname", "surname", "familyname", "last"],
}


class Picks(NamedTuple):
    """The organiser's choice of columns, by title or number. Columns of names are joined."""

    team: str = ""
    name: Sequence[str] = ()
    email: str = ""


class Columns(NamedTuple):
    """Each list holds indexes of columns. It is None if the column is missing or in doubt."""

    team: list[int] | None
    name: list[int] | None
    email: list[int] | None


class Sheet(NamedTuple):
    file: str
    source: str
    titles: list[str]
    rows: list[Row]

    def column(self, index: int) -> list[str]:
        return ["".join(row.cells[index : index + 1]) for row in self.rows]

    def label(self, index: int) -> str:
        return f"{index + 1} ({shortened(self.titles[index]) or 'no title'})"


def sheet_in(file: str, tables: Sequence[Table], picks: Picks) -> Sheet:
    """The header is the row with the most known titles. Failing that, it is the fullest row."""
    known = {word for words in _SPELLINGS.values() for word in words}
    known |= set(map(_word, [picks.team, *picks.name, picks.email])) - {""}

    def merit(row: Row) -> tuple[int, int]:
        hits = len(known.intersection(map(_word, row.cells[: MAX_COLUMNS + 1])))
        filled = sum(map(bool, row.cells))
        return (2, 0) if hits >= 2 else (hits * (filled > 1), filled)

    found = []
    for table in tables:
        top = list(islice(table.rows, HEADER_WITHIN))
        # An address usually shows that the members have begun, but a title may hold one too.
        above = list(takewhile(lambda row: not any(map(_is_address, row.cells)), top))
        above += [row for row in top if merit(row) == (2, 0)]
        if (header := max(above, key=merit, default=None)) and merit(header) > (0, 1):
            found.append((header, top[top.index(header) + 1 :], table))
    if not found:
        raise ArenaError(
            f"{file} has no header in its first {HEADER_WITHIN} lines: "
            "name its columns team, name and, if you like, email"
        )
    header, rows, table = max(found, key=lambda each: merit(each[0]))
    rivals = sorted(
        {other.source for top_row, _, other in found if merit(top_row) == merit(header)}
    )
    if len(rivals) > 1:
        raise ArenaError(f"{file} has a roster in {listed(rivals)}: save each as a file of its own")
    if len(header.cells) > MAX_COLUMNS:
        raise ArenaError(f"{file} is over the limit of {MAX_COLUMNS} columns")
    # The header repeats where two lists were joined.
    filled = (r for r in chain(rows, table.rows) if any(r.cells) and r.cells != header.cells)
    if len(rows := list(islice(filled, MAX_MEMBERS + 1))) > MAX_MEMBERS:
        raise ArenaError(f"{file} is over the limit of {MAX_MEMBERS:,} members")
    if not rows:
        raise ArenaError(f"{file} has nobody under its header: add a row for each member")
    return Sheet(file, table.source, header.cells, rows)


def columns_of(sheet: Sheet, picks: Picks) -> Columns:
    team = [_picked(sheet, picks.team)] if picks.team else _team_column(sheet)
    name = [_picked(sheet, pick) for pick in picks.name] or _name_columns(sheet)
    has_others = bool(name and other_members(sheet, name))
    name = None if has_others and not picks.name else name
    if name_key(picks.email) == NO_COLUMN:
        return Columns(team, name, [])
    if picks.email:
        return Columns(team, name, [_picked(sheet, picks.email)])
    email = _address_column(sheet)
    # A form may have only its sender's address, which is not that of each member in the row.
    return Columns(team, name, None if has_others and email else email)


def other_members(sheet: Sheet, name: Sequence[int]) -> list[int]:
    """Lists the columns that name further members in the same row, as a sign-up form has them."""
    pattern = re.compile(r"member(?!ship)|partner|(student|name)\d")
    alike = {n for n, title in enumerate(sheet.titles) if pattern.search(_word(title))}
    alike |= set(repeated) if len(repeated := _titled(sheet, "name")) > 1 else set()
    own, others = list(map(sheet.column, name)), ((n, sheet.column(n)) for n in sorted(alike))
    return [n for n, cells in others if cells not in own and any(map(_may_be_a_name, cells))]


def _may_be_a_name(cell: str) -> bool:
    return "@" not in cell and sum(map(str.isalpha, cell)) > sum(map(str.isdigit, cell))


def require_chosen(sheet: Sheet, columns: Columns) -> None:
    """Raises an error that lists the columns and names the flags, if any column is in doubt."""
    if not (open_roles := [role for role, found in columns._asdict().items() if found is None]):
        return
    words = {"team": "the team", "name": "the member's name", "email": "the member's address"}
    doubt = f"it is unclear which column holds {' and '.join(words[role] for role in open_roles)}"
    lines = [f"nothing is imported: in {sheet.file}, {doubt}. It has these columns:"]
    for index in range(len(sheet.titles)):
        example = next(filter(None, sheet.column(index)), "")
        lines.append(f"  {sheet.label(index)}{f', such as {shortened(example)}' * bool(example)}")
    flags = " ".join(f"--{role} COLUMN" for role in open_roles)
    lines.append(f"Add {flags}, with a title or a number.")
    several = ""
    if columns.name is None:
        lines.append("Give --name twice to join a first and a last name.")
    if columns.email is None:
        lines.append("If no column has the members' own addresses, give --email none.")
    if len(address_columns(sheet)) > 1 or other_members(sheet, []):
        lines.append(several := "If a row holds several members, import it once for each of them.")
    raise LadderError("\n".join(lines), on_site=f"{doubt}: choose below. {several}".strip())


def address_columns(sheet: Sheet) -> list[int]:
    """Lists the columns whose cells are mostly addresses, without those that repeat another."""
    found: dict[tuple[str, ...], int] = {}
    for index in range(len(sheet.titles)):
        cells = sheet.column(index)
        if 0 < sum(map(bool, cells)) <= 2 * sum(map(_is_address, cells)):
            found.setdefault(tuple(map(name_key, cells)), index)
    return list(found.values())


def _address_column(sheet: Sheet) -> list[int] | None:
    if found := address_columns(sheet):
        return found if len(found) == 1 else None
    # A column of mostly mistyped addresses must not pass for a roster without any.
    titled = (sheet.column(n) for n, title in enumerate(sheet.titles) if "mail" in _word(title))
    has_some = any(_is_address(cell) for row in sheet.rows for cell in row.cells)
    return None if has_some or any(map(any, titled)) else []


def _is_address(cell: str) -> bool:
    return bool(ADDRESS.fullmatch(cell))


def _word(title: str) -> str:
    return re.sub(r"[\W_]", "", title[:200].casefold())


def _picked(sheet: Sheet, pick: str) -> int:
    numbers = {str(index + 1): index for index in range(len(sheet.titles))}
    if pick.strip() in numbers:
        return numbers[pick.strip()]
    found = [n for n, title in enumerate(sheet.titles) if _word(title) == _word(pick)]
    if len(found) != 1:
        choices = listed(list(map(sheet.label, found or numbers.values())), 50)
        how_many = "several columns" if found else "no column"
        raise ArenaError(f"{sheet.file} has {how_many} {shortened(pick)}: give one of {choices}")
    return found[0]


def _titled(sheet: Sheet, role: str) -> list[int]:
    """Lists the columns with the role's best title. A form numbers its members, as in Name 2."""
    words = [re.sub(r"\d", "", _word(title)) for title in sheet.titles]
    best = next((word for word in _SPELLINGS[role] if word in words), None)
    return [index for index, word in enumerate(words) if word == best]


def _team_column(sheet: Sheet) -> list[int] | None:
    """A group may be a lab, so it is in doubt if a similar column divides the class otherwise."""
    if teams := _titled(sheet, "team"):
        return teams if len(teams) == 1 else None
    alike = (n for n, title in enumerate(sheet.titles) if re.search("team|group", _word(title)))
    divisions = {_division(cells) for cells in map(sheet.column, alike) if any(cells)}
    filled = [index for index in _titled(sheet, "group") if any(sheet.column(index))]
    return filled[:1] if filled and len(divisions) == 1 else None


def _division(cells: Sequence[str]) -> tuple[int, ...]:
    """Numbers the rows' groups, so that two columns that divide the rows alike compare equal."""
    numbers: dict[str, int] = {}
    return tuple(numbers.setdefault(name_key(cell), len(numbers)) for cell in cells)


def _name_columns(sheet: Sheet) -> list[int] | None:
    name, first, last = (_titled(sheet, role) for role in ("name", "first", "last"))
    # Beside only a first or only a last name, "Name" is the other half.
    parts = [first or name, last or name] if first or last else [name]
    return [part[0] for part in parts] if all(len(part) == 1 for part in parts) else None
