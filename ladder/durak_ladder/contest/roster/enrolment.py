"""Adds a roster's new teams and members. An import never takes away a token, a team or a bot."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.contest.roster.reading import Roster, Student, refuse_rows
from durak_ladder.contest.spreadsheets import as_csv
from durak_ladder.names import name_key
from durak_ladder.store.bots import entry_choice
from durak_ladder.store.db.database import Store
from durak_ladder.store.db.schema import HOUSE
from durak_ladder.store.disk import flush
from durak_ladder.store.people import history, members, users
from durak_ladder.store.people.history import ORGANISER, Action
from durak_ladder.store.people.members import Member
from durak_ladder.store.people.users import knows_token
from durak_referee.errors import ArenaError

TOKEN_COLUMNS = ["team", "name", "email", "token"]


class Enrolment(NamedTuple):
    tokens: list[tuple[str, str, str, str]]
    """Each row holds a new member's team, name, email address and token."""
    new_teams: int
    known: int
    corrected: int
    """This many of the known members got a new name, address or other cell."""
    unlisted: int
    """This many members are not in the roster. They stay enrolled."""
    moves: list[str]

    @property
    def summary(self) -> list[str]:
        """Returns lines that say what the import does, for its preview or its report."""
        counts = {
            "New teams": self.new_teams,
            "Earlier members, whose tokens stay": self.known,
            "Earlier members with a new name, address or other cell": self.corrected,
            "Members who are not in this list, and stay enrolled": self.unlisted,
        }
        lines = [f"{words}: {count:,}" for words, count in counts.items() if count]
        return [f"New members: {len(self.tokens):,}", *lines, *(f"Moves: {m}" for m in self.moves)]


def import_roster(
    store: Store,
    roster: Roster,
    show: Callable[[str], None],
    beside: Path | None = None,
    may_move: bool = False,
    by: str = ORGANISER,
) -> tuple[Enrolment, Path | None]:
    """Enrols the students, and returns what was done and the file with their new tokens.

    The tokens are saved before they work and shown afterwards, so that none can get lost.
    """
    saved = None
    try:
        with store.write() as db:
            enrolment = enrol(db, roster, may_move, by)
            text = as_csv(TOKEN_COLUMNS, enrolment.tokens)
            header, _, rows = text.partition("\n")
            show(f"{header}\n")  # A broken output fails here, in time to stop the import.
            if rows:
                saved = save_tokens(text, beside or store.folder, store.folder)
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


def preview(store: Store, roster: Roster) -> Enrolment:
    """Returns what an import with its moves would do. Its tokens never work."""
    with store.write() as db:
        enrolment = enrol(db, roster, may_move=True)
        db.rollback()
    return enrolment


def _is_stored(store: Store, token: str) -> bool:
    with store.read() as db:
        return knows_token(db, token)


def enrol(
    db: sa.Connection, roster: Roster, may_move: bool = False, by: str = ORGANISER
) -> Enrolment:
    enrolled, accounts = members.list_members(db), users.list_users(db)
    # A course system may still have a team's name from before a rename.
    renames = reversed(history.latest(db, [Action.RENAMED], None))
    names = {name_key(change.subject): change.team or "" for change in renames}
    names |= {name_key(account.name): account.name for account in accounts}
    for student in roster.students:
        names.setdefault(name_key(student.team), student.team)
    students = [s._replace(team=names[name_key(s.team)]) for s in roster.students]
    ids, known = {a.name: a.id for a in accounts}, _known_members(students, enrolled)
    refuse_rows(roster.file, _wrong_teams(db, students, ids))
    moves = {
        student.line: f"{member.name} from {member.team} to {student.team}"
        for student in students
        if (member := known.get(student.line)) and member.team != student.team
    }
    if not may_move:
        refuse_rows(roster.file, moves, "Add --move to move these members")

    tokens, corrected = [], 0
    for line, team, name, email, details in students:
        if team not in ids:
            ids[team] = users.add_owner(db, team, by)
        if not (member := known.get(line)):
            token = members.add_member(db, ids[team], name, email, dict(details), by)
            tokens.append((team, name, email, token))
            continue
        details = {**member.details, **details}
        if (
            new := member._replace(name=name, email=email or member.email, details=details)
        ) != member:
            members.correct(db, member, new, by)
            corrected += 1
        if line in moves:
            members.move(db, new, team, by)
    _require_no_bots_left_behind(db, {known[line].team for line in moves})
    counts = len(ids) - len(accounts), len(known), corrected, len(enrolled) - len(known)
    return Enrolment(tokens, *counts, list(moves.values()))


def _wrong_teams(
    db: sa.Connection, students: Sequence[Student], ids: dict[str, int]
) -> dict[int, str]:
    teams, faults = members.teams_without_own_token(db), {}
    names = {*ids, *(student.team for student in students)}
    groups = Counter(group for name in names for group in set(map(name_key, name.split(","))))
    for line, team, *_ in students:
        # If a user joined under a team's name, neither must get at the other's bots.
        if name_key(team) == HOUSE or (team in ids and ids[team] not in teams):
            faults[line] = f"{team} is a user, and no team: rename the team"
        elif (
            "," in team
            and team not in ids
            and max(groups[name_key(g)] for g in team.split(",")) > 1
        ):
            faults[line] = f"“{team}” seems to list several groups: leave only the team in its cell"
    return faults


def _require_no_bots_left_behind(db: sa.Connection, left: Collection[str]) -> None:
    for team in sorted(left):
        if not members.members_of(db, team) and entry_choice.entry_of(
            db, users.find_user(db, team).id
        ):
            raise ArenaError(
                f"nothing is imported: everybody would leave {team}, and its bots would stay "
                "behind. If the team has a new name, rename it first. Otherwise move one by hand"
            )


def _known_members(students: Sequence[Student], enrolled: Sequence[Member]) -> dict[int, Member]:
    """Finds, by their lines, the students who are members already.

    An address decides first, and then a name within the team. A name in another team counts last,
    and only where the student or the member has no address.
    """
    by_address = {name_key(member.email): member for member in enrolled if member.email}
    known = {s.line: by_address[key] for s in students if (key := name_key(s.email)) in by_address}
    taken, by_name = {member.id for member in known.values()}, defaultdict(list)
    for member in enrolled:
        by_name[name_key(member.name)].append(member)
    for in_any_team in (False, True):
        for student in students:
            for member in by_name[name_key(student.name)]:
                fits = (
                    not (student.email and member.email)
                    if in_any_team
                    else member.team == student.team
                )
                if fits and student.line not in known and member.id not in taken:
                    known[student.line] = member
                    taken.add(member.id)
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
