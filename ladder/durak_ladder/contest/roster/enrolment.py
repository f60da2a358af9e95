"""Adds a roster's new teams and members. An import never takes away a token, a team or a bot."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.contest.roster.reading import Roster, Student, refuse_rows
from durak_ladder.names import name_key
from durak_ladder.store.db.schema import HOUSE
from durak_ladder.store.people import members, users
from durak_ladder.store.people.history import ORGANISER
from durak_ladder.store.people.members import Member
from durak_referee.errors import ArenaError

_BY_NAME = ", going by the name alone. If they are two people, list both"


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
    remarks: list[str]
    """These lines tell of changed names and addresses, which the organiser should check."""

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
        lines += [*self.remarks, *(f"Moves: {move}" for move in self.moves)]
        return [f"New members: {len(self.tokens):,}", *lines]


def enrol(
    db: sa.Connection, roster: Roster, may_move: bool = False, by: str = ORGANISER
) -> Enrolment:
    enrolled, ids = members.list_members(db), {a.name: a.id for a in users.list_users(db)}
    students, remarks = _in_todays_teams(db, roster, ids)
    refuse_rows(roster.file, _wrong_teams(db, students, ids))
    known, teams_before = _known_members(students, enrolled), len(ids)
    moves = {
        line: f"{member.name} from {member.team} to {team}"
        + _BY_NAME * (not (email and member.email))
        for line, team, _, email, _ in students
        if (member := known.get(line)) and member.team != team
    }
    if not may_move:
        refuse_rows(roster.file, moves, "Add --move to move these members")

    tokens, corrected = [], 0
    for line, team, name, email, details in students:
        if team not in ids:
            ids[team] = users.add_owner(db, team, by)
        if not (old := known.get(line)):
            token = members.add_member(db, ids[team], name, email, dict(details), by)
            tokens.append((team, name, email, token))
            continue
        new = old._replace(name=name, email=email or old.email, details={**old.details, **details})
        if new != old:
            change, corrected = members.correct(db, old, new, by), corrected + 1
            if old.name != name or old.email not in ("", new.email):
                remarks.append(f"Changes: {change}")
        if line in moves:
            members.move(db, new, team, by)
    for team in sorted({known[line].team for line in moves}):
        if members.is_abandoned(db, team):
            raise ArenaError(
                f"nothing is imported: everybody would leave {team}, and its bots would stay "
                "behind. If the team has a new name, rename it first. Or move them one by one"
            )
    counts = len(ids) - teams_before, len(known), corrected, len(enrolled) - len(known)
    return Enrolment(tokens, *counts, list(moves.values()), remarks)


def _in_todays_teams(
    db: sa.Connection, roster: Roster, today: Collection[str]
) -> tuple[list[Student], list[str]]:
    """Gives each team its stored name, as a course system may have one from before a rename."""
    names = {name_key(name): name for name in today}
    former = {key: name for key, name in users.new_names(db).items() if key not in names}
    written = {name_key(student.team) for student in roster.students}
    students, remarks, faults = [], {}, {}
    for student in roster.students:
        if team := former.get(key := name_key(student.team)):
            remarks[key] = f"Reads {student.team} as {team}, which is that team's new name."
            if name_key(team) in written:
                faults[student.line] = (
                    f"{student.team} is the old name of {team}, which is listed too"
                )
        students.append(student._replace(team=team or names.setdefault(key, student.team)))
    refuse_rows(roster.file, faults)
    return students, list(remarks.values())


def _wrong_teams(
    db: sa.Connection, students: Sequence[Student], ids: dict[str, int]
) -> dict[int, str]:
    teams, faults = members.teams_without_own_token(db), {}
    names = {*ids, *(student.team for student in students)}
    groups = Counter(group for name in names for group in set(map(name_key, name.split(","))))
    for line, team, *_ in students:
        shares_a_part = "," in team and any(groups[name_key(g)] > 1 for g in team.split(","))
        # If a user joined under a team's name, neither must get at the other's bots.
        if name_key(team) == HOUSE or (team in ids and ids[team] not in teams):
            faults[line] = f"{team} is a user, and no team: rename the team"
        elif shares_a_part and team not in ids:
            faults[line] = f"“{team}” seems to list several groups: leave only the team in its cell"
    return faults


def _known_members(students: Sequence[Student], enrolled: Sequence[Member]) -> dict[int, Member]:
    """Finds, by their lines, the students who are members already. An address decides first."""
    by_address = {name_key(member.email): member for member in enrolled if member.email}
    known = {s.line: by_address[key] for s in students if (key := name_key(s.email)) in by_address}
    taken, by_name = {member.id for member in known.values()}, defaultdict(list)
    for member in enrolled:
        by_name[name_key(member.name)].append(member)
    for in_own_team in (True, False):
        for student in (student for student in students if student.line not in known):
            for member in by_name[name_key(student.name)]:
                is_its_turn = (member.team == student.team) == in_own_team
                if is_its_turn and member.id not in taken and not _are_namesakes(student, member):
                    known[student.line] = member
                    taken.add(member.id)
                    break
    return known


def _are_namesakes(student: Student, member: Member) -> bool:
    """Another address is a correction only if the team and all other cells are the same."""
    details = (member.details.get(title, cell) == cell for title, cell in student.details.items())
    return bool(student.email and member.email) and not (
        student.team == member.team and all(details)
    )
