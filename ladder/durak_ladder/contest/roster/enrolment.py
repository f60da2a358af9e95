"""Adds a roster's new teams and members. Nobody loses a token, a team or a bot by it.

The private file in which an import keeps the tokens of its new members.
"""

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
from durak_ladder.store.folders import flush
from durak_ladder.store.people import members, users
from durak_ladder.store.people.members import Member
from durak_ladder.store.people.users import knows_token
from durak_referee.errors import ArenaError


class Enrolment(NamedTuple):
    tokens: list[tuple[str, str, str, str]]
    """The team, name, address and token of each new member."""
    new_teams: int
    known: int
    corrected: int
    """Of the known members, those whose name or address is now another."""
    unlisted: int
    """Members that the roster does not have, and who stay."""


def import_students(
    store: Store, path: Path, students: Sequence[Student], show: Callable[[str], None]
) -> tuple[Enrolment, Path | None]:
    """Saves the new tokens before they work, and shows them after. Also returns their file."""
    saved = None
    try:
        with store.write() as db:
            done = enrol(db, path, students)
            text = as_csv(["team", "name", "email", "token"], done.tokens)
            header, _, rows = text.partition("\n")
            show(f"{header}\n")  # so that an output which takes nothing stops the import
            if rows:
                saved = save_tokens(text, path, store.folder)
    except BaseException:
        # A commit may have taken effect even though it was interrupted.
        if saved and not _works(store, done.tokens[0][-1]):
            saved.unlink()
        raise
    try:
        show(rows)
    except ArenaError as error:
        raise ArenaError(f"{error}. The members are added, with their tokens in {saved}") from None
    return done, saved


def _works(store: Store, token: str) -> bool:
    with store.read() as db:
        return knows_token(db, token)


def enrol(db: sa.Connection, path: Path, students: Sequence[Student]) -> Enrolment:
    enrolled = members.list_members(db)
    known = _recognised(students, enrolled)
    accounts = {name_key(account.name): account for account in users.list_users(db)}
    # Whoever joined under a team's name first must not get at its bots, nor the team at theirs.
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


def _recognised(students: Sequence[Student], enrolled: Sequence[Member]) -> dict[Student, Member]:
    """By address, and the rest by team and name."""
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
    """Writes a new file beside the roster, or in the data folder if there is no such place."""
    roster = roster.resolve()  # /dev/stdin can be a file, or a pipe
    has_place = roster.is_file() and os.access(roster.parent, os.W_OK)
    stem = roster.parent / roster.stem if has_place else data / "roster"
    names = (Path(f"{stem}-tokens{f'-{n}' if n > 1 else ''}.csv") for n in count(1))
    path = next(name for name in names if not os.path.lexists(name))
    try:
        path.touch(0o600, exist_ok=False)
        try:
            path.write_bytes(text.encode("utf_8_sig"))  # or Excel would garble the names
            flush(path)
            flush(path.parent)
        except OSError:
            path.unlink()
            raise
    except OSError as error:
        raise ArenaError(f"nothing is imported: cannot write {path}: {error.strerror}") from None
    return path
