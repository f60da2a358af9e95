"""Writes what an organiser grades from: a row for each member, and each team's files."""

import re
from collections import defaultdict
from pathlib import Path

import sqlalchemy as sa

from durak_ladder.contest.final.plan import Plan
from durak_ladder.contest.final.results import FinalResults, ResultRow
from durak_ladder.contest.spreadsheets import Verbatim, as_csv
from durak_ladder.store.bots.files import BotFiles
from durak_ladder.store.db.schema import SEASON
from durak_ladder.store.matches import finals
from durak_ladder.store.people import members, users
from durak_ladder.store.people.users import Account
from durak_referee.bots.entries import write_entry
from durak_referee.text import for_system, listed

_FIGURES = ["rank", "best_rank", "worst_rank", "elo", "low", "high", "games", "forfeits"]


def grades_csv(db: sa.Connection, results: FinalResults) -> str:
    """Lists the best team first, and teams without an entry last. A lone user gets one row."""
    plan, people = results.plan, defaultdict(list)
    for member in (enrolled := members.list_members(db)):
        # A checkpoint is past, so a later change of team must not rewrite its grades.
        team = member.user_id if plan.name == SEASON else member.team_at(plan.frozen)
        people[team].append((member.name, member.email, member.details))
    entered, teams = finals.entered(db, plan.name), members.teams_without_own_token(db)
    # Teams go by id, as one may have been renamed since the freeze.
    accounts = {account.id: account for account in users.list_users(db) if not account.reference}
    graded: dict[int, ResultRow | None] = {entered[r.entry].owner_id: r for r in results.standings}
    graded |= {id: None for id in accounts if id not in graded and (people[id] or id not in teams)}

    header = ["team", "name", "email", "bot", *_FIGURES, "note"]
    header += [f"{kind}_{mark.bot.name}" for mark in plan.marks for kind in ("score", "passed")]
    titles, lines = list(dict.fromkeys(t for member in enrolled for t in member.details)), []
    for user_id, row in graded.items():
        account = accounts[user_id]
        bot = row and f"{row.name}@{row.version}"
        cells = [bot, *(row and getattr(row, figure) for figure in _FIGURES)]
        cells += [_note(plan, account, row), *_mark_cells(results, row)]
        nobody: tuple[str, str, dict[str, str]] = "" if user_id in teams else account.name, "", {}
        for name, email, details in people[user_id] or [nobody]:
            carried = (Verbatim(details.get(title, "")) for title in titles)
            lines.append([account.name, name, email, *cells, *carried])
    for title in titles:
        while title in header:
            title = f"roster_{title}"
        header.append(title)
    return as_csv(header, lines)


def _mark_cells(results: FinalResults, row: ResultRow | None) -> list[object]:
    """A team does not pass without an entry, or with one that is disqualified.

    One that was reinstated too late for a verdict is `close`, which leaves it to the teacher.
    """
    if row is None:
        return [None, "no"] * len(results.plan.marks)
    its = (verdict for verdict in results.verdicts if verdict.entry == row.entry)
    return [
        cell for v in its for cell in (v.score, "no" if row.disqualified else v.passed or "close")
    ]


def _note(plan: Plan, account: Account, row: ResultRow | None) -> str:
    if row is None:
        note = "disabled" if account.disabled else "no entry"
    elif row.disqualified:
        note = f"disqualified: {row.disqualified}"
    elif not row.started:
        note = "did not start"
    else:
        note = f"tie with {listed(row.tied_with)}" if row.tied_with else ""
    if account.extended_to and plan.name == SEASON:
        until = account.extended_to.astimezone(plan.zone).isoformat(timespec="seconds")
        note += f"{', ' if note else ''}extension until {until}"
    return note


def copy_entries(
    db: sa.Connection, results: FinalResults, files: BotFiles, target: Path
) -> list[str]:
    """Writes each team's frozen bot and forfeit logs. Returns the teams whose files are lost."""
    logs = defaultdict(list)
    for match in results.matches + results.mark_matches:
        if any(match.forfeits):
            for number, text in finals.logs_of(db, results.plan.name, match.number).items():
                logs[number].append(f"== match {match.number}\n{text}")
    taken: set[str] = set()
    lacking, entered = [], finals.entered(db, results.plan.name)
    for number in results.plan.teams:
        entry, team = results.plan.entries[number], entered[number].owner
        name = re.sub(r"[/:?]|\.$", "_", team)  # The name must suit Windows too.
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        folder = target / for_system(name)
        folder.mkdir(parents=True)
        if files.folder(entry.digest).is_dir():
            write_entry(files.folder(entry.digest), folder / "bot", entry.name, entered[number].run)
        else:
            lacking.append(team)
        if logs[number]:
            (folder / "forfeits.log").write_bytes("".join(logs[number]).encode(errors="replace"))
    return lacking
