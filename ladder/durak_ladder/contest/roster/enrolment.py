"""Adds a roster's new teams and members. An import never takes away a token, a team or a bot."""

import os
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.contest.roster.reading import Student, refuse_rows
from durak_ladder.contest.spreadsheets import as_csv
from durak_ladder.names import name_key
from durak_ladder.store.db.database import Store
from durak_ladder.store.db.schema import HOUSE
from durak_ladder.store.disk import flush
from durak_ladder.store.people import members, users
from durak_ladder.store.people.members import Member
from durak_ladder.store.people.users import knows_token
from durak_referee.errors import ArenaError


class Enrolment(NamedTuple):
    tokens: list[tuple[str, str, str, str]]
    """Each row holds a new member's team, name, email address and token."""
    new_teams: int
    known: int
    corrected: int
    """This many of the known members got a new name or address."""
    unlisted: int
    """This many members are not in the roster. They stay enrolled."""


def import_students(
    store: Store, path: Path, students: Sequence[Student], show: Callable[[str], None]
) -> tuple[Enrolment, Path | None]:
    """Enrols the students, and returns what was done and the file with their new tokens.

    The tokens are saved before they work and shown afterwards, so that none can get lost.
    """
    saved = None
    try:
        with store.write() as db:
            enrolment = enrol(db, path, students)
            text = as_csv(["team", "name", "email", "token"], enrolment.tokens)
            header, _, rows = text.partition("\n")
            show(f"{header}\n")  # A broken output fails here, in time to stop the import.
            if rows:
                saved = save_tokens(text, path, store.folder)
    except BaseException:
        # A commit may have taken effect even though it was interrupted.
        if saved and not _is_stored(store, enrolment.tokens[0][-1]):
            saved.unlink()
        raise
    try:
        show(rows)
    except ArenaError as error:
        raise ArenaError(f"{error}. The members are added, with their tokens in {saved}") from None
    return enrolment, saved


def _is_stored(store: Store, token: str) -> bool:
    with store.read() as db:
        return knows_token(db, token)


def enrol(db: sa.Connection, path: Path, students: Sequence[Student]) -> Enrolment:
    enrolled = members.list_members(db)
    known = _known_members(students, enrolled)
    accounts = {name_key(account.name): account for account in users.list_users(db)}
    # If a user joined under a team's name, neither must get at the other's bots.
    teams = members.teams_without_own_token(db)
    faults = {}
    for student in students:
        key, member = name_key(student.team), known.get(student)
        if member and name_key(member.team) != key:
            faults[student.line] = (
                f"{student.email} is in the team {member.team}: "
                "to move a member, `durak user drop` them first"
            )
        elif key == HOUSE or (key in accounts and accounts[key].id not in teams):
            faults[student.line] = f"{student.team} is a user, and no team: rename the team"
    refuse_rows(path, faults)

    tokens, corrected, before = [], 0, len(accounts)
    for student in students:
        if member := known.get(student):
            spelling = student.name, student.email or member.email
            if spelling != (member.name, member.email):
                members.correct(db, member, *spelling)
                corrected += 1
            continue
        if (key := name_key(student.team)) not in accounts:
            users.add_owner(db, student.team)
            accounts[key] = users.find_user(db, student.team)
        token = members.add_member(db, accounts[key].id, student.name, student.email)
        tokens.append((accounts[key].name, student.name, student.email, token))
    unlisted = len(enrolled) - len(known)
    return Enrolment(tokens, len(accounts) - before, len(known), corrected, unlisted)


def _known_members(
    students: Sequence[Student], enrolled: Sequence[Member]
) -> dict[Student, Member]:
    """Finds the students who are members already: by address, or else by team and name."""
    by_address = {name_key(member.email): member for member in enrolled if member.email}
    known = {s: by_address[key] for s in students if (key := name_key(s.email)) in by_address}
    by_name: dict[tuple[str, str], list[Member]] = {}
    for member in sorted(set(enrolled) - set(known.values())):
        by_name.setdefault((name_key(member.team), name_key(member.name)), []).append(member)
    for student in students:
        namesakes = by_name.get((name_key(student.team), name_key(student.name)))
        if namesakes and student not in known:
            known[student] = namesakes.pop(0)
    return known


def save_tokens(text: str, roster: Path, data: Path) -> Path:
    """Writes a new private file beside the roster, or else in the data folder."""
    roster = roster.resolve()  # /dev/stdin can stand for a file or for a pipe.
    is_writable = roster.is_file() and os.access(roster.parent, os.W_OK)
    stem = roster.parent / roster.stem if is_writable else data / "roster"
    names = (Path(f"{stem}-tokens{f'-{n}' if n > 1 else ''}.csv") for n in count(1))
    path = next(name for name in names if not os.path.lexists(name))
    try:
        path.touch(0o600, exist_ok=False)
        try:
            path.write_bytes(text.encode("utf_8_sig"))  # Without a BOM, Excel garbles names.
            flush(path)
            flush(path.parent)
        except OSError:
            path.unlink()
            raise
    except OSError as error:
        raise ArenaError(f"nothing is imported: cannot write {path}: {error.strerror}") from None
    return path
