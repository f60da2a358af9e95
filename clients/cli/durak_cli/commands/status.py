"""`durak status`."""

from datetime import UTC, datetime
from typing import Any

from durak_cli import options
from durak_cli.data_folder import open_with_settings
from durak_cli.output.terminal import counted, say, say_json, say_table
from durak_ladder.deadline import deadline_words


def status(
    data: options.Data = options.DEFAULT_DATA,
    db: options.Db = None,
    config: options.Config = None,
    json: options.Json = False,
) -> None:
    """Show what a ladder is doing, what has failed, and which teams have no bot."""
    from durak_ladder.contest.status import status_of

    with open_with_settings(data, config, db=db) as (ladder, settings):
        found = status_of(ladder, settings)
    if json:
        say_json(found)
        return
    say(f"The server is {'running' if found['serving'] else 'not running'}.")
    if found["sandbox_problem"]:
        say(f"It takes no uploads, because {found['sandbox_problem']}", style="red")
    if settings.closes_at:
        say(deadline_words(settings.closes_at, datetime.now(UTC)))
    if final := found["final"]:
        say(f"The final is {final['state']}, after {counted(final['games'], 'game')}.")
        if final["outdated"]:
            say(f"Note that {final['outdated']}.", style="yellow")
    disk = found["disk"]
    is_full = disk["free_mb"] < disk["keep_free_mb"]
    warning = " That is under keep_free_mb, so uploads and matches stop." if is_full else ""
    say(f"Bots take {disk['bots_mb']:,} MB, and {disk['free_mb']:,} MB of disk are free.{warning}")
    _section("Queue", ["What", "Bots", "State", ">For"], list(map(_job, found["queue"])))
    _section(
        "Running matches", ["What", "Bots", "State", ">For"], list(map(_job, found["running"]))
    )
    workers = [[w["address"], w["slots"], w["problem"] or "ready"] for w in found["workers"]]
    _section("Workers", ["Where", ">Slots", "State"], workers)
    failures = [
        [f["at"][:19].replace("T", " "), f["team"] or "", f["what"]] for f in found["failures"]
    ]
    _section("Recent failures", ["When (UTC)", "Team", "What"], failures)
    idle = found["teams_without_bot"]
    say(f"\nTeams without a bot: {len(idle):,} of {found['teams']:,}", style="bold")
    if idle:
        say("\n".join(idle))


def _job(job: dict[str, Any]) -> list[object]:
    return [
        f"match {job['match']}" if job["match"] else job["kind"],
        ", ".join(job["bots"]),
        "running" if job["running"] else "waiting",
        "" if job["seconds"] is None else f"{job['seconds']:,} s",
    ]


def _section(title: str, headers: list[str], rows: list[list[object]]) -> None:
    say(f"\n{title}{'' if rows else ': none'}", style="bold")
    if rows:
        say_table(headers, rows)
