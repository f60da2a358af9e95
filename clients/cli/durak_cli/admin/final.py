"""`durak final` plays a contest's final, and shows, publishes and amends its results."""

from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from durak_cli.admin.data_folder import Config, DataFlags, HostingFlags, prepare_to_play
from durak_cli.options import Json, command_group, number
from durak_cli.output.standings import rank_range
from durak_cli.output.terminal import Progress, counted, note, say, say_csv, say_json, say_table
from durak_ladder.arena.ladder import Ladder
from durak_ladder.contest.final import entries, playing, publishing, verifying
from durak_ladder.contest.final.forecast import Forecast, Paces
from durak_ladder.contest.final.grading import grades_csv
from durak_ladder.contest.final.plan import Plan, sha256
from durak_ladder.contest.final.playing import Final, FinalOptions
from durak_ladder.contest.final.results import FinalResults, ResultRow, read_results, results_json
from durak_ladder.contest.referees import RefereePool, open_referees
from durak_ladder.deadline import in_its_zone, in_words
from durak_ladder.pages.final_archive import export_final
from durak_ladder.settings import Settings
from durak_ladder.store.bots import versions
from durak_ladder.store.db.database import host_errors
from durak_ladder.store.db.schema import now
from durak_ladder.store.matches import finals
from durak_referee.errors import ArenaError, HostError
from durak_referee.text import listed

MAX_GAMES = 10**7
MAX_HOURS = 1000
_HOURS_HELP = "A budget of time instead. The first round and running matches always finish."

Team = Annotated[str, Argument(metavar="TEAM")]
Reason = Annotated[str, Option(metavar="TEXT", help="The public reason.")]


def run(
    flags: HostingFlags,
    games: Annotated[
        int | None, number("The budget of games. Default: 1,000 per entry.", 1, MAX_GAMES)
    ] = None,
    hours: Annotated[float | None, Option(metavar="H", help=_HOURS_HELP)] = None,
    places: Annotated[int | None, number("The places to settle. Default: 3.", metavar="K")] = None,
    seats: Annotated[
        int | None, number("The table size. Default: the ladder's smallest.", 2, 4)
    ] = None,
    forecast: Annotated[
        bool, Option("--forecast", help="Only estimate the time and precision. Freeze nothing.")
    ] = False,
    early: Annotated[
        bool, Option("--early", help="Freeze the entries before the deadline, as for a rehearsal.")
    ] = False,
    config: Config = None,
    json: Json = False,
) -> None:
    """Freeze the entries, and play until the places are settled. The same command resumes."""
    if hours is not None and not 0 < hours <= MAX_HOURS:
        raise BadParameter(f"give over 0, and up to {MAX_HOURS:,}", param_hint="--hours")
    if games and hours:
        raise BadParameter("give one budget: --games or --hours")
    asked = FinalOptions(games, hours, places, seats)
    with flags.open_with_settings(config) as (ladder, settings):
        prepare_to_play(settings)
        if forecast:
            _say_forecast(ladder, settings, asked, json)
            return
        _play_or_resume(ladder, settings, asked, early)
    results(DataFlags(flags.data, settings.db), json=json)
    if early:
        note("If this was a rehearsal, end it with `durak final discard`.", style="yellow")


def _say_forecast(ladder: Ladder, settings: Settings, asked: FinalOptions, json: bool) -> None:
    with open_referees(ladder, settings) as referees, ladder.store.read() as db:
        plan, entered = playing.draft(db, settings, asked, referees.slots)
        paces, slots = Paces(db, entered, plan.seats, plan.places), referees.slots
    if json:
        say_json({"forecast": _forecast_for(plan, paces, slots)._asdict()})
    else:
        _tell_forecast(plan, paces, slots, say)


def _play_or_resume(ladder: Ladder, settings: Settings, asked: FinalOptions, early: bool) -> None:
    """Freezes a new final or finds the stored one, and plays it to its end."""
    with host_errors(), publishing.final_lock(ladder.store):
        with ladder.store.read() as db:
            stored, games = finals.find(db), finals.games_played(db)
            if stored:
                entries.require_current(db, ladder, early)
        if stored:
            plan = Plan.model_validate_json(stored.plan)
            playing.require_same(plan, asked)
            if stored.results:
                note("This final is over, and nothing is left to play.")
                return
            note(f"Resuming after {counted(games, 'game')}. Commitment: {sha256(stored.plan)}")
            settings = settings.model_copy(update=dict(plan.limits))
        elif settings.closes_at and now() <= settings.closes_at and not early:
            raise ArenaError(
                f"entries are open until {in_its_zone(settings.closes_at)}: wait, ask for a "
                "--forecast, or freeze them now with --early"
            )
        with open_referees(ladder, settings) as referees:
            if not stored:
                _freeze(ladder, settings, asked, referees)
            _play(ladder, referees)


def _freeze(ladder: Ladder, settings: Settings, asked: FinalOptions, referees: RefereePool) -> None:
    try:
        entries.empty_inbox(ladder, settings.keep_free_mb, note)
        with ladder.store.read() as db:
            if waiting := versions.qualifying(db):
                note(f"First qualifying {counted(len(waiting), 'upload')}.")
        referees.qualify()
    except HostError as error:
        raise HostError(
            f"{error}. Nothing is frozen, and no upload is lost by a fault of the machine: mend "
            "it, and run this command again"
        ) from None
    with ladder.changing(is_news=False) as db:
        plan, entered = playing.draft(db, settings, asked, referees.slots)
        paces = Paces(db, entered, plan.seats, plan.places)
        commitment = playing.freeze(db, plan, entered)
    _tell_forecast(plan, paces, referees.slots, note)
    note(f"The entries and seeds are frozen. Announce this commitment: {commitment}")


def _play(ladder: Ladder, referees: RefereePool) -> None:
    def advance(played: Final) -> None:
        progress.status = f"round {played.round}"
        progress.advance(_budget_spent(played) - progress.done)

    run = Final(ladder.store, referees, advance)
    hours = run.plan.hours
    progress = Progress(round(3600 * hours), "s") if hours else Progress(run.budget, "games")
    progress.done = _budget_spent(run)
    try:
        with progress.shown():
            run.play()
    except HostError as error:
        raise HostError(
            f"{error}. No bot loses by a fault of the machine: mend it, and the same command "
            "resumes. `durak final disqualify` lets it go on without a team"
        ) from None
    except (KeyboardInterrupt, SystemExit):
        note("The same command resumes the final.")
        raise


def _budget_spent(run: Final) -> int:
    return round(run.seconds) if run.plan.hours else run.games


def _forecast_for(plan: Plan, paces: Paces, slots: int) -> Forecast:
    games = plan.games or paces.games_in(3600 * (plan.hours or 0), plan.match_games, slots)
    return paces.forecast(games, plan.match_games, slots)


def _tell_forecast(plan: Plan, paces: Paces, slots: int, tell: Callable[[str], None]) -> None:
    forecast, teams, limits = _forecast_for(plan, paces, slots), len(plan.teams), plan.limits
    others = len(plan.entries) - teams
    references = f" and {counted(others, 'reference bot')}" if others else ""
    box = f"a sandbox of {limits.memory_mb:,} MB" if limits.sandbox else "NO sandbox"
    tell(
        f"{counted(teams, 'team')}{references} play for {counted(plan.places, 'place')}, at "
        f"{plan.seats} seats, with {limits.bank_ms:,} + {limits.move_ms:,} ms and {box}."
    )
    if plan.hours:
        cost = f"about {_two_digits(forecast.games):,} games fit in {_duration(3600 * plan.hours)}"
    else:
        times = dict.fromkeys(map(_duration, [forecast.least_seconds, forecast.most_seconds]))
        cost = f"{forecast.games:,} games take about {' to '.join(times)}"
    tell(
        f"Forecast: {cost} with {counted(slots, 'job')}. It ends sooner if the places are settled."
    )
    tell(
        f"Precision: about ±{forecast.margin:.0f} Elo for each entry, with the whole budget. Prize "
        f"places that differ by {forecast.gap:.0f} Elo can be told apart, and closer ones may tie."
    )
    pace, entry = max(zip(paces.each, plan.entries, strict=True), key=lambda pair: pair[0].game)
    guessed = f" {paces.unmeasured} have no timings, and are guessed." if paces.unmeasured else ""
    tell(f"The slowest entry is {entry.label}, at {1000 * pace.game:,.1f} ms a game.{guessed}")


def _duration(seconds: float) -> str:
    return f"{max(1, seconds):.0f} s" if seconds < 300 else in_words(timedelta(seconds=seconds))


def _two_digits(count: int) -> int:
    return round(count, 2 - len(str(count)))


def results(
    flags: DataFlags,
    csv: Annotated[bool, Option("--csv", help="Print a CSV row for each member.")] = False,
    json: Json = False,
) -> None:
    """Show the results, even before they are published."""
    if csv and json:
        raise BadParameter("give --csv or --json, but not both")
    with flags.open_ladder() as ladder, ladder.store.read() as view:
        if json:
            say_json(results_json(view))
        elif csv:
            say_csv(grades_csv(view, read_results(view)))
        else:
            _say_results(read_results(view))
        if not finals.require(view).published:
            note("Only you can see these results until `durak final publish`.")
        _note_changed_entries(ladder)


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
    for amendment in results.amendments:
        verb = "disqualified" if amendment.disqualified else "reinstated"
        say(f"{amendment.at:%Y-%m-%d}: {amendment.team} is {verb}: {amendment.reason}")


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


def _note_changed_entries(ladder: Ladder) -> None:
    with ladder.store.read() as view:
        if words := entries.outdated(view, ladder):
            note(f"Note that {words}.", style="yellow")


def publish(
    flags: DataFlags,
    early: Annotated[
        bool, Option("--early", help="Publish although entries changed after the freeze.")
    ] = False,
) -> None:
    """Show the results at /final, for good."""
    with flags.open_ladder() as ladder:
        digest = publishing.publish(ladder, early).digest
    say(f"The results are published at /final. Their digest is {digest}")


def disqualify(flags: DataFlags, team: Team, reason: Reason) -> None:
    """Take a team's rank away, in a public amendment. No rating changes."""
    with flags.open_ladder() as ladder:
        say(f"{publishing.amend(ladder, team, True, reason)} is disqualified.")


def reinstate(flags: DataFlags, team: Team, reason: Reason) -> None:
    """Undo `disqualify`, in another amendment."""
    with flags.open_ladder() as ladder:
        say(f"{publishing.amend(ladder, team, False, reason)} is reinstated.")


def discard(flags: DataFlags) -> None:
    """Delete an unpublished final. The next one's results will mention it."""
    with flags.open_ladder() as ladder:
        publishing.discard(ladder)
    say("The final is discarded.")


def export(flags: DataFlags, target: Annotated[Path, Argument(metavar="NEW_DIR")]) -> None:
    """Write the grades, each team's files, and a static results site."""
    with flags.open_ladder() as ladder:
        lacking = export_final(ladder.store, target)
        _note_changed_entries(ladder)
    for team in lacking:
        note(f"The files of {team} are missing from the data folder.", style="yellow")
    say(f"Wrote grades.csv, teams/ and site/ in {target}. Only site/ is fit to publish.")


def verify(
    results: Annotated[Path, Argument(metavar="RESULTS", help="The results, as JSON.")],
    games: Annotated[Path, Argument(metavar="GAMES", help="The final's record file.")],
    commitment: Annotated[
        str | None, Option(metavar="HASH", help="The commitment announced before play.")
    ] = None,
) -> None:
    """Check published results against their games."""
    verified = verifying.verify(results, games, commitment)
    say(f"The standings follow from {counted(verified.games, 'game')}, dealt from the plan's seed.")
    say(f"Commitment: {verified.commitment}\nDigest:     {verified.digest}")
    if discarded := verified.plan.discarded:
        say(f"The organiser discarded {counted(len(discarded), 'final')} before this one.")


final = command_group(
    "Run a contest's final.", run, results, publish, disqualify, reinstate, discard, export, verify
)
