"""`durak final`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from durak_cli import options
from durak_cli.admin.data_folder import open_ladder, open_with_settings, prepare_to_play
from durak_cli.options import DEFAULT_DATA, Data, Db
from durak_cli.output.terminal import counted, note, say, say_csv, say_json
from durak_ladder.ratings import use_one_thread

if TYPE_CHECKING:
    from durak_ladder.arena.ladder import Ladder

MAX_GAMES = 10**7
MAX_HOURS = 1000

final = typer.Typer(help="Play a contest's final, and publish its results.", no_args_is_help=True)
Team = Annotated[str, typer.Argument(metavar="TEAM")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Shown to all, with the results.")]


@final.command()
def run(
    games: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_GAMES, metavar="N", help="The budget. Unset, 1,000 an entry."),
    ] = None,
    hours: Annotated[float | None, typer.Option(metavar="H", help="A budget of time.")] = None,
    places: Annotated[
        int | None, typer.Option(min=1, metavar="K", help="The places to settle. Unset, 3.")
    ] = None,
    seats: options.LadderSeats = None,
    forecast: Annotated[
        bool, typer.Option("--forecast", help="Only say what it would cost, and freeze nothing.")
    ] = False,
    early: Annotated[
        bool, typer.Option("--early", help="Freeze the entries, though they are still open.")
    ] = False,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    insecure: options.InsecureCluster = False,
    no_sandbox: options.NoSandbox = False,
    data: Data = DEFAULT_DATA,
    db: Db = None,
    config: options.Config = None,
    json: options.Json = False,
) -> None:
    """Freeze one entry a team, and play until the places are settled. The same command resumes."""
    if hours is not None and not 0 < hours <= MAX_HOURS:
        raise typer.BadParameter(f"give over 0, and up to {MAX_HOURS:,}", param_hint="--hours")
    if games and hours:
        raise typer.BadParameter("give one budget: --games or --hours")
    use_one_thread()
    from durak_cli.admin import final_run as running
    from durak_ladder.contest.final.playing import FinalOptions

    wishes = FinalOptions(games, hours, places, seats)
    flags = {"db": db, "jobs": jobs, "cluster": cluster, "sandbox": False if no_sandbox else None}
    with open_with_settings(data, config, insecure=insecure or None, **flags) as (ladder, settings):
        prepare_to_play(settings)
        if forecast:
            running.forecast(ladder, settings, wishes, json)
            return
        running.play(ladder, settings, wishes, early)
    results(data=data, db=settings.db, json=json)
    if early:
        note("If this was a rehearsal, end it with `durak final discard`.", style="yellow")


@final.command()
def results(
    csv: Annotated[bool, typer.Option("--csv", help="Print a row for each member.")] = False,
    data: Data = DEFAULT_DATA,
    db: Db = None,
    json: options.Json = False,
) -> None:
    """Show the results, also before they are published."""
    from durak_cli.admin.final_run import say_results
    from durak_ladder.contest.final.grading import grades_csv
    from durak_ladder.contest.final.results import read_results, results_json
    from durak_ladder.store.matches import finals

    if csv and json:
        raise typer.BadParameter("give --csv or --json, but not both")
    with open_ladder(data, db) as ladder, ladder.store.read() as view:
        if json:
            say_json(results_json(view))
        elif csv:
            say_csv(grades_csv(view, read_results(view)))
        else:
            say_results(read_results(view))
        if not finals.require(view).published:
            note("Only you can see these results until `durak final publish`.")
        _note_changed_entries(ladder)


def _note_changed_entries(ladder: "Ladder") -> None:
    from durak_ladder.contest.final.closing import outdated

    with ladder.store.read() as view:
        if words := outdated(view, ladder):
            note(f"Note that {words}.", style="yellow")


@final.command()
def publish(
    early: Annotated[
        bool, typer.Option("--early", help="Publish it, though teams have changed their entries.")
    ] = False,
    data: Data = DEFAULT_DATA,
    db: Db = None,
) -> None:
    """Show the results at /final, for good."""
    from durak_ladder.contest.final import rulings

    with open_ladder(data, db) as ladder:
        digest = rulings.publish(ladder, early).digest
    say(f"The results are published at /final. Their digest is {digest}")


@final.command()
def disqualify(team: Team, reason: Reason, data: Data = DEFAULT_DATA, db: Db = None) -> None:
    """Take a team's rank away, by a visible amendment. No rating changes."""
    from durak_ladder.contest.final import rulings

    with open_ladder(data, db) as ladder:
        say(f"{rulings.amend(ladder, team, True, reason)} is disqualified.")


@final.command()
def reinstate(team: Team, reason: Reason, data: Data = DEFAULT_DATA, db: Db = None) -> None:
    """Undo `disqualify`, by another amendment."""
    from durak_ladder.contest.final import rulings

    with open_ladder(data, db) as ladder:
        say(f"{rulings.amend(ladder, team, False, reason)} is reinstated.")


@final.command()
def discard(data: Data = DEFAULT_DATA, db: Db = None) -> None:
    """Delete a final that is not published. The next one's results will say so."""
    from durak_ladder.contest.final import rulings

    with open_ladder(data, db) as ladder:
        rulings.discard(ladder)
    say("The final is discarded.")


@final.command()
def export(
    target: Annotated[Path, typer.Argument(metavar="NEW_DIR")],
    data: Data = DEFAULT_DATA,
    db: Db = None,
) -> None:
    """Write the grades, each team's files, and the results as a static site."""
    from durak_ladder.pages.final_archive import export_final

    with open_ladder(data, db) as ladder:
        lacking = export_final(ladder.store, target)
        _note_changed_entries(ladder)
    for team in lacking:
        note(f"The files of {team} are missing from the data folder.", style="yellow")
    say(f"Wrote grades.csv, teams/ and site/ in {target}. Only site/ is fit to publish.")


@final.command()
def verify(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="The results, as JSON.")],
    games: Annotated[Path, typer.Argument(metavar="GAMES", help="The final's record file.")],
    commitment: Annotated[
        str | None, typer.Option(metavar="HASH", help="The one that was announced before play.")
    ] = None,
) -> None:
    """Check published results: replay every game, and work out the standings again."""
    from durak_ladder.contest.final import verifying

    verified = verifying.verify(results, games, commitment)
    say(f"The standings follow from {counted(verified.games, 'game')}, dealt from the plan's seed.")
    say(f"Commitment: {verified.commitment}\nDigest:     {verified.digest}")
    if discarded := verified.plan.discarded:
        say(f"The organiser discarded {counted(len(discarded), 'final')} before this one.")
