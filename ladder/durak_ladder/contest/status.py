"""Gathers the JSON of `durak status`, which is the organiser's overview of a ladder."""

import shutil
from datetime import datetime

import sqlalchemy as sa

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.scheduling import activity
from durak_ladder.arena.scheduling.activity import Activity
from durak_ladder.contest.extensions import extended
from durak_ladder.contest.final.entries import outdated
from durak_ladder.contest.final.plan import Plan, sha256
from durak_ladder.contest.final.results import JsonObject
from durak_ladder.settings import Settings
from durak_ladder.store import disk
from durak_ladder.store.bots import entry_choice, versions
from durak_ladder.store.bots.versions import label_of
from durak_ladder.store.db.database import host_errors
from durak_ladder.store.db.schema import SEASON, now
from durak_ladder.store.matches import finals, write_matches
from durak_ladder.store.people import history, users
from durak_ladder.store.people.history import Action

FAILURES_SHOWN = 10


def status_of(ladder: Ladder, settings: Settings) -> JsonObject:
    store = ladder.store
    with host_errors():
        waiting = [
            {"kind": "upload" if ticket.action is Action.UPLOADED else "change", "match": None}
            | {"bots": [f"{ticket.bot or ticket.file_name} ({ticket.owner})"]}
            | _timing(None, ticket.arrived)
            for ticket in ladder.inbox.waiting()
        ]
    with store.read() as db:
        reported = activity.read(store.folder)
        live = reported or Activity()
        entries = entry_choice.entries(db)
        teams = users.competitors(db)
        waiting += [
            {"kind": "qualifier", "bots": [label_of(version)], "match": None}
            | _timing(live.qualifiers.get(version.id), version.submitted)
            for version in versions.qualifying(db)
        ]
        waiting += [
            {"kind": "match", "bots": list(map(label_of, match.versions)), "match": match.id}
            | _timing(live.matches.get(match.id), None)
            for match in write_matches.unfinished(db)
        ]
        return {
            "serving": reported is not None,
            "sandbox_problem": live.sandbox_problem,
            "closes_at": settings.terms["closes_at"],
            "queue": [job for job in waiting if job["kind"] != "match" or not job["running"]],
            "running": [job for job in waiting if job["kind"] == "match" and job["running"]],
            "workers": [worker._asdict() for worker in live.workers],
            "failures": _failures(db, live),
            "disk": {
                "free_mb": shutil.disk_usage(store.folder).free // 10**6,
                "keep_free_mb": settings.keep_free_mb,
                "bots_mb": versions.stored_bytes(db) // 10**6,
            },
            "teams": len(teams),
            "teams_without_bot": [team.name for team in teams if team.id not in entries],
            "extensions": {team.name: at.isoformat() for at, team in extended(db, ladder)},
            "final": _final(db, ladder, SEASON),
            "checkpoints": {name: _final(db, ladder, name) for name in finals.names(db) if name},
        }


def _timing(began: datetime | None, queued: datetime | None) -> JsonObject:
    since = began or queued
    return {"running": bool(began), "seconds": since and round((now() - since).total_seconds())}


def _failures(db: sa.Connection, live: Activity) -> list[JsonObject]:
    """Returns the latest failures of bots and of the host, newest first."""
    actions = [Action.REFUSED, Action.FAILED, Action.BENCHED, Action.VOIDED]
    changes = history.latest(db, actions, FAILURES_SHOWN)
    failures = [(change.at, change.team, f"{change.action} {change.subject}") for change in changes]
    failures += [(at, None, what) for at, what in live.troubles]
    failures.sort(key=lambda failure: failure[0], reverse=True)
    return [
        {"at": at.isoformat(), "team": team, "what": what}
        for at, team, what in failures[:FAILURES_SHOWN]
    ]


def _final(db: sa.Connection, ladder: Ladder, name: str) -> JsonObject | None:
    if not (final := finals.find(db, name)):
        return None
    is_playing = disk.is_locked(disk.final_lock(ladder.store.folder, name))
    state = "playing" if is_playing else "interrupted"
    plan = Plan.model_validate_json(final.plan)
    return {
        "state": "published" if final.published else "sealed" if final.results else state,
        "games": finals.games_played(db, name),
        "budget": {"games": plan.games, "hours": plan.hours},
        "commitment": sha256(final.plan),
        "outdated": (name == SEASON and outdated(db, ladder)) or None,
    }
