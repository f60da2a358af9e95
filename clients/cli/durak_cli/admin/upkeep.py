"""The commands that inspect, correct and copy a ladder's data folder, without its server."""

from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from durak_cli import options
from durak_cli.admin.data_folder import DEFAULT_DATA, Config, Data, DataFlags
from durak_cli.output.terminal import counted, say, say_json, say_table
from durak_ladder.contest.status import status_of
from durak_ladder.deadline import deadline_words, in_its_zone
from durak_ladder.names import split_version
from durak_ladder.store.copying import back_up, back_up_and_prune, move_to_postgres
from durak_ladder.store.matches.read_matches import rated_records
from durak_ladder.store.people.history import of_team
from durak_ladder.store.people.users import find_user


def history(
    flags: DataFlags,
    team: Annotated[str | None, Argument(metavar="TEAM", help="Show only this team.")] = None,
    json: options.Json = False,
) -> None:
    """Show who changed what and when, oldest first."""
    with flags.open_ladder() as ladder, ladder.store.read() as view:
        changes = of_team(view, find_user(view, team).id if team else None)
    if json:
        say_json({"history": [c._asdict() | {"at": c.at.isoformat()} for c in changes]})
    else:
        rows = [[_clock(at, ladder.zone), of or "", *rest] for at, of, *rest in changes]
        say_table([f"When ({ladder.zone})", "Team", "Who", "What", "Details"], rows)


def _clock(moment: datetime, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S.%f}"[:-3]


def void(
    flags: DataFlags,
    match: options.MatchId,
    reason: Annotated[
        list[str] | None, Option(metavar="TEXT", help="The public reason. Repeatable.")
    ] = None,
) -> None:
    """Take a match out of the ratings."""
    with flags.open_ladder() as ladder:
        ladder.void(match, "; ".join(filter(None, reason or ())))
    say(f"Match {match} is void, and the ratings are refitted.")


def remove(flags: DataFlags, name: Annotated[str, Argument(metavar="NAME")]) -> None:
    """Remove a bot for good: delete its files and void its matches."""
    bot, number = split_version(name)
    if number is not None:
        raise BadParameter(f"a bot is removed with all its versions: name it as {bot!r}")
    with flags.open_ladder() as ladder:
        count = ladder.remove(name)
    say(f"{name} is removed, with {counted(count, 'match')}, and the ratings are refitted.")


def export(flags: DataFlags) -> None:
    """Print every rated game, as a record file."""
    with flags.open_store() as store:
        for record in rated_records(store):
            print(record.to_json())


def backup(
    flags: DataFlags,
    target: Annotated[Path, Argument(metavar="DIR")],
    keep: Annotated[
        int | None, options.number("Make a dated backup inside DIR, and keep only the newest N.")
    ] = None,
) -> None:
    """Copy a ladder into a new data folder, even while it runs."""
    with flags.open_store() as store:
        if keep:
            target = back_up_and_prune(store, target, keep)
        else:
            back_up(store, target)
    say(f"The backup is in {target}.")


def copy_db(url: Annotated[str, Argument(metavar="URL")], data: Data = DEFAULT_DATA) -> None:
    """Copy a stopped ladder from SQLite into an empty PostgreSQL database."""
    move_to_postgres(data, url)
    say("The ladder is in PostgreSQL. Give its URL as db in arena.toml, DURAK_DB or --db.")


def status(flags: DataFlags, config: Config = None, json: options.Json = False) -> None:
    """Show a ladder's queue, its failures, and the teams without a bot."""
    with flags.open_with_settings(config) as (ladder, settings):
        found = status_of(ladder, settings)
    if json:
        say_json(found)
        return
    say(f"The server is {'running' if found['serving'] else 'not running'}.")
    if found["sandbox_problem"]:
        say(f"It takes no uploads, because {found['sandbox_problem']}", style="red")
    if settings.closes_at:
        say(deadline_words(settings.closes_at, datetime.now(UTC)))
    for team, until in found["extensions"].items():
        say(f"{team} has an extension until {in_its_zone(datetime.fromisoformat(until))}.")
    for name, final in found["checkpoints"].items():
        say(f"The checkpoint {name} is {final['state']}, after {counted(final['games'], 'game')}.")
    if final := found["final"]:
        say(f"The final is {final['state']}, after {counted(final['games'], 'game')}.")
        if final["outdated"]:
            say(f"Note that {final['outdated']}.", style="yellow")
    disk = found["disk"]
    is_full = disk["free_mb"] < disk["keep_free_mb"]
    warning = " That is under keep_free_mb, so uploads and matches stop." if is_full else ""
    say(f"Bots take {disk['bots_mb']:,} MB, and {disk['free_mb']:,} MB of disk are free.{warning}")
    for title, jobs in (("Queue", found["queue"]), ("Running matches", found["running"])):
        _say_section(title, ["What", "Bots", "State", ">For"], list(map(_job_cells, jobs)))
    workers = [[w["address"], w["slots"], w["problem"] or "ready"] for w in found["workers"]]
    _say_section("Workers", ["Where", ">Slots", "State"], workers)
    failures = [
        [_clock(datetime.fromisoformat(f["at"]), ladder.zone)[:19], f["team"] or "", f["what"]]
        for f in found["failures"]
    ]
    _say_section("Recent failures", [f"When ({ladder.zone})", "Team", "What"], failures)
    idle = found["teams_without_bot"]
    say(f"\nTeams without a bot: {len(idle):,} of {found['teams']:,}", style="bold")
    if idle:
        say("\n".join(idle))


def _job_cells(job: dict[str, Any]) -> list[object]:
    return [
        f"match {job['match']}" if job["match"] else job["kind"],
        ", ".join(job["bots"]),
        "running" if job["running"] else "waiting",
        "" if job["seconds"] is None else f"{job['seconds']:,} s",
    ]


def _say_section(title: str, headers: list[str], rows: list[list[object]]) -> None:
    say(f"\n{title}{'' if rows else ': none'}", style="bold")
    if rows:
        say_table(headers, rows)
