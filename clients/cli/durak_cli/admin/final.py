"""`durak final` publishes, amends, exports and verifies a final, and joins the other commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from durak_cli.admin.data_folder import DataFlags
from durak_cli.admin.final_results import FinalName, note_changed_entries, results
from durak_cli.admin.final_run import run
from durak_cli.options import command_group
from durak_cli.output.terminal import counted, note, say
from durak_ladder.contest.final import publishing, verifying
from durak_ladder.pages.final_archive import export_final
from durak_ladder.pages.rendering import final_path
from durak_referee.errors import ArenaError

Team = Annotated[str, Argument(metavar="TEAM")]
Reason = Annotated[str, Option(metavar="TEXT", help="The public reason.")]


def publish(
    flags: DataFlags,
    name: FinalName,
    early: Annotated[
        bool, Option("--early", help="Publish although entries changed after the freeze.")
    ] = False,
) -> None:
    """Show the results on the website, for good."""
    with flags.open_ladder() as ladder:
        digest = publishing.publish(ladder, name, early).digest
    say(f"The results are published at {final_path(name)}. Their digest is {digest}")


def disqualify(flags: DataFlags, team: Team, reason: Reason, name: FinalName) -> None:
    """Take a team's rank away, in a public amendment. No rating changes."""
    with flags.open_ladder() as ladder:
        say(f"{publishing.amend(ladder, name, team, True, reason)} is disqualified.")


def reinstate(flags: DataFlags, team: Team, reason: Reason, name: FinalName) -> None:
    """Undo `disqualify`, in another amendment."""
    with flags.open_ladder() as ladder:
        say(f"{publishing.amend(ladder, name, team, False, reason)} is reinstated.")


def discard(flags: DataFlags, name: FinalName) -> None:
    """Delete an unpublished final. The next one's results will mention it."""
    with flags.open_ladder() as ladder:
        publishing.discard(ladder, name)
    say("The final is discarded.")


def export(
    flags: DataFlags, target: Annotated[Path, Argument(metavar="NEW_DIR")], name: FinalName
) -> None:
    """Write the grades, each team's files, and a static results site."""
    with flags.open_ladder() as ladder:
        lacking = export_final(ladder.store, name, target)
        note_changed_entries(ladder, name)
    for team in lacking:
        note(f"The files of {team} are missing from the data folder.", style="yellow")
    say(f"Wrote grades.csv, teams/ and site/ in {target}. Only site/ is fit to publish.")


def verify(
    results: Annotated[Path, Argument(metavar="RESULTS", help="The results, as JSON.")],
    games: Annotated[Path, Argument(metavar="GAMES", help="The final's record file.")],
    name: FinalName,
    commitment: Annotated[
        str | None, Option(metavar="HASH", help="The commitment announced before play.")
    ] = None,
) -> None:
    """Check published results against their games."""
    verified = verifying.verify(results, games, commitment)
    if name and name != verified.plan.name:
        raise ArenaError(f"these are the results of {verified.plan.name or 'a season'}, not {name}")
    if verified.verdicts:
        say(f"The verdicts follow from {counted(sum(v.games for v in verified.verdicts), 'game')}.")
    say(f"The standings follow from {counted(verified.games, 'game')}, dealt from the plan's seed.")
    say(f"Commitment: {verified.commitment}\nDigest:     {verified.digest}")
    if discarded := verified.plan.discarded:
        say(f"The organiser discarded {counted(len(discarded), 'final')} before this one.")


final = command_group(
    "Run a contest's final.", run, results, publish, disqualify, reinstate, discard, export, verify
)
