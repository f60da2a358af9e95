"""Writes what an organiser grades from: a row for each member, and each team's files."""

import re
from collections import defaultdict
from pathlib import Path

import sqlalchemy as sa

from durak_ladder.contest.final.results import FinalResults, ResultRow
from durak_ladder.contest.spreadsheets import as_csv
from durak_ladder.store.bots.files import BotFiles
from durak_ladder.store.matches import finals
from durak_ladder.store.people import members, users
from durak_referee.bots.entries import write_entry
from durak_referee.text import for_system, listed

_FIGURES = ["rank", "best_rank", "worst_rank", "elo", "low", "high", "games", "forfeits"]


def grades_csv(db: sa.Connection, results: FinalResults) -> str:
    """Lists the best team first, and teams without an entry last. A lone user gets one row."""
    people = defaultdict(list)
    for member in members.list_members(db):
        people[member.team].append((member.name, member.email))
    teams: dict[str, list[object]] = {
        row.team: [f"{row.name}@{row.version}", *(getattr(row, f) for f in _FIGURES), _note(row)]
        for row in results.standings
    }
    for account in users.list_users(db):
        if not account.reference:
            remark = "disabled" if account.disabled else "no entry"
            teams.setdefault(account.name, [*[None] * (1 + len(_FIGURES)), remark])
    return as_csv(
        ["team", "name", "email", "bot", *_FIGURES, "note"],
        (
            [team, *person, *cells]
            for team, cells in teams.items()
            for person in people[team] or [(team, "")]
        ),
    )


def _note(row: ResultRow) -> str:
    if row.disqualified:
        return f"disqualified: {row.disqualified}"
    if not row.started:
        return "did not start"
    return f"tie with {listed(row.tied_with)}" if row.tied_with else ""


def copy_entries(
    db: sa.Connection, results: FinalResults, files: BotFiles, target: Path
) -> list[str]:
    """Writes each team's frozen bot and forfeit logs. Returns the teams whose files are lost."""
    logs = defaultdict(list)
    for match in results.matches:
        if any(match.forfeits):
            for number, text in finals.logs_of(db, match.number).items():
                logs[number].append(f"== match {match.number}\n{text}")
    taken: set[str] = set()
    lacking, entered = [], finals.entered(db)
    for number in results.plan.teams:
        entry = results.plan.entries[number]
        name = re.sub(r"[/:?]|\.$", "_", entry.team)  # The name must suit Windows too.
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        folder = target / for_system(name)
        folder.mkdir(parents=True)
        if files.folder(entry.digest).is_dir():
            write_entry(files.folder(entry.digest), folder / "bot", entry.name, entered[number].run)
        else:
            lacking.append(entry.team)
        if logs[number]:
            (folder / "forfeits.log").write_bytes("".join(logs[number]).encode(errors="replace"))
    return lacking
