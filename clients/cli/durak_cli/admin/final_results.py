"""`durak final results` prints a final's standings, verdicts and grades."""

from typing import Annotated

from typer import BadParameter, Option

from durak_cli.admin.data_folder import DataFlags
from durak_cli.options import Json
from durak_cli.output.standings import rank_range
from durak_cli.output.terminal import counted, note, say, say_csv, say_json, say_table
from durak_ladder.arena.ladder import Ladder
from durak_ladder.contest.final import entries
from durak_ladder.contest.final.grading import grades_csv
from durak_ladder.contest.final.results import FinalResults, ResultRow, read_results, results_json
from durak_ladder.deadline import in_its_zone
from durak_ladder.names import checked_final_name
from durak_ladder.store.db.schema import SEASON
from durak_ladder.store.matches import finals
from durak_referee.text import listed


def _checked_name(text: str | None) -> str:
    return SEASON if text is None else checked_final_name(text)


FinalName = Annotated[
    str,
    Option(
        "--name",
        metavar="NAME",
        help="A checkpoint's name. Default: the season's final.",
        default_factory=lambda: None,
        show_default=False,
        callback=_checked_name,
    ),
]


def results(
    flags: DataFlags,
    name: FinalName,
    csv: Annotated[bool, Option("--csv", help="Print a CSV row for each member.")] = False,
    json: Json = False,
) -> None:
    """Show the results, even before they are published."""
    if csv and json:
        raise BadParameter("give --csv or --json, but not both")
    with flags.open_ladder() as ladder, ladder.store.read() as view:
        if json:
            say_json(results_json(view, name))
        elif csv:
            say_csv(grades_csv(view, read_results(view, name)))
        else:
            _say_results(read_results(view, name))
        if not finals.require(view, name).published:
            note(f"Only the staff can see these results until {finals.command('publish', name)}.")
        note_changed_entries(ladder, name)


def _say_results(results: FinalResults) -> None:
    places = results.plan.places
    ending = "The places are settled" if results.settled else "The budget is spent"
    say(f"{ending}, after {counted(results.games, 'game')} at {results.seats} seats.\n")
    say_table(
        ["Rank", "Team", "Bot", ">Elo", ">95% interval", ">Games", ">Forfeits", ""],
        map(_result_cells, results.standings + results.references),
    )
    prized = [row for row in results.standings if row.tied_with and (row.rank or 0) <= places]
    if any(row.tied_with for row in results.standings):
        say("\nA range of ranks is a tie: these games cannot tell those teams apart.")
    for row in prized[:10]:
        say(f"{row.team} ties with {listed(row.tied_with)}.")
    barred = {row.entry for row in results.standings if row.disqualified}
    for mark in results.plan.marks:
        say(f"\nPass mark: {mark.score:.1%} against {mark.bot.label}", style="bold")
        its = (v for v in results.verdicts if v.bot == mark.bot.name and v.entry not in barred)
        rows = (
            [v.team, "-" if v.score is None else f"{v.score:.1%}", f"{v.games:,}", v.passed or "-"]
            for v in its
        )
        say_table(["Team", ">Score", ">Games", "Passed"], rows)
        if forfeits := results.forfeits_of(mark):
            note(
                f"{mark.bot.label} forfeited {counted(forfeits, 'game')}, raising these scores.",
                style="yellow",
            )
    for amendment in results.amendments:
        when = in_its_zone(amendment.at, results.plan.zone)
        verb = "disqualified" if amendment.disqualified else "reinstated"
        say(f"{when}: {amendment.team} is {verb}: {amendment.reason}")


def _result_cells(row: ResultRow) -> list[object]:
    rank, remark = "-", "disqualified" if row.disqualified else "reference"
    if row.best_rank and row.worst_rank:
        rank, remark = rank_range(row.best_rank, row.worst_rank), "tie" if row.tied_with else ""
    return [
        *(rank, row.team, f"{row.name}@{row.version}"),
        *(f"{row.elo:.0f}", f"{row.low:.0f} to {row.high:.0f}"),
        *(f"{row.games:,}", f"{row.forfeits:,}"),
        remark if row.started or row.disqualified else "did not start",
    ]


def note_changed_entries(ladder: Ladder, name: str) -> None:
    with ladder.store.read() as view:
        if name == SEASON and (words := entries.outdated(view, ladder)):
            note(f"Note that {words}.", style="yellow")
