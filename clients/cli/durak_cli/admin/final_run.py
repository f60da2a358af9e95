"""`durak final run`, from the forecast to the last game.

A final in words: its forecast, and its results.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from durak_cli.output.standings import rank_range
from durak_cli.output.terminal import Progress, counted, note, say, say_json, say_table
from durak_ladder.arena.ladder import Ladder
from durak_ladder.contest.final import closing, playing, rulings
from durak_ladder.contest.final.forecast import Forecast, Paces
from durak_ladder.contest.final.plan import Plan, sha256
from durak_ladder.contest.final.playing import Final, FinalOptions
from durak_ladder.contest.final.results import FinalResults, Row
from durak_ladder.contest.referees import Referees, open_referees
from durak_ladder.deadline import in_its_zone, in_words
from durak_ladder.settings import Settings
from durak_ladder.store.bots import versions
from durak_ladder.store.db.database import host_errors
from durak_ladder.store.db.schema import now
from durak_ladder.store.matches import finals
from durak_referee.errors import ArenaError, HostError
from durak_referee.text import listed


def forecast(ladder: Ladder, settings: Settings, wishes: FinalOptions, json: bool) -> None:
    with open_referees(ladder, settings) as referees, ladder.store.read() as db:
        plan, entered = playing.draft(db, settings, wishes, referees.slots)
        paces, slots = Paces(db, entered, plan.seats, plan.places), referees.slots
    if json:
        say_json({"forecast": forecast_for(plan, paces, slots)._asdict()})
    else:
        tell_forecast(plan, paces, slots, say)


def play(ladder: Ladder, settings: Settings, wishes: FinalOptions, early: bool) -> None:
    """Returns once the final is sealed."""
    with host_errors(), rulings.alone(ladder.store):
        with ladder.store.read() as db:
            stored, games = finals.find(db), finals.games_played(db)
            if stored:
                closing.require_current(db, ladder, early)
        if stored:
            plan = Plan.model_validate_json(stored.plan)
            playing.require_same(plan, wishes)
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
                _freeze(ladder, settings, wishes, referees)
            _play(ladder, referees)


def _freeze(ladder: Ladder, settings: Settings, wishes: FinalOptions, referees: Referees) -> None:
    try:
        closing.empty_inbox(ladder, settings.keep_free_mb, note)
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
        plan, entered = playing.draft(db, settings, wishes, referees.slots)
        paces = Paces(db, entered, plan.seats, plan.places)
        commitment = playing.freeze(db, plan, entered)
    tell_forecast(plan, paces, referees.slots, note)
    note(f"The entries and seeds are frozen. Announce this commitment: {commitment}")


def _play(ladder: Ladder, referees: Referees) -> None:
    def advance(played: Final) -> None:
        progress.status = f"round {played.round}"
        progress.advance(_done(played) - progress.done)

    run = Final(ladder.store, referees, advance)
    hours = run.plan.hours
    progress = Progress(round(3600 * hours), "s") if hours else Progress(run.budget, "games")
    progress.done = _done(run)
    with _resumable(), progress.shown():
        run.play()


def _done(run: Final) -> int:
    return round(run.seconds) if run.plan.hours else run.games


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except HostError as error:
        raise HostError(
            f"{error}. No bot loses by a fault of the machine: mend it, and the same command "
            "resumes. `durak final disqualify` lets it go on without a team"
        ) from None
    except (KeyboardInterrupt, SystemExit):
        note("The same command resumes the final.")
        raise


def forecast_for(plan: Plan, paces: Paces, slots: int) -> Forecast:
    games = plan.games or paces.games_in(3600 * (plan.hours or 0), plan.match_games, slots)
    return paces.forecast(games, plan.match_games, slots)


def tell_forecast(plan: Plan, paces: Paces, slots: int, tell: Callable[[str], None]) -> None:
    forecast, teams, limits = forecast_for(plan, paces, slots), len(plan.teams), plan.limits
    others = len(plan.entries) - teams
    yardsticks = f" and {counted(others, 'reference bot')}" if others else ""
    box = f"a sandbox of {limits.memory_mb:,} MB" if limits.sandbox else "NO sandbox"
    tell(
        f"{counted(teams, 'team')}{yardsticks} play for {counted(plan.places, 'place')}, at "
        f"{plan.seats} seats, with {limits.bank_ms:,} + {limits.move_ms:,} ms and {box}."
    )
    if plan.hours:
        cost = f"about {_rounded(forecast.games):,} games fit in {_time(3600 * plan.hours)}"
    else:
        times = dict.fromkeys(map(_time, [forecast.least_seconds, forecast.most_seconds]))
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


def _time(seconds: float) -> str:
    return f"{max(1, seconds):.0f} s" if seconds < 300 else in_words(timedelta(seconds=seconds))


def _rounded(count: int) -> int:
    return round(count, 2 - len(str(count)))


def say_results(results: FinalResults) -> None:
    places = results.plan.places
    ending = "The places are settled" if results.settled else "The budget is spent"
    say(f"{ending}, after {counted(results.games, 'game')} at {results.seats} seats.\n")
    say_table(
        ["Rank", "Team", "Bot", ">Elo", ">95% interval", ">Games", ">Forfeits", ""],
        map(_cells, results.standings + results.references),
    )
    prized = [row for row in results.standings if row.tied_with and (row.rank or 0) <= places]
    if any(row.tied_with for row in results.standings):
        say("\nA range of ranks is a tie: these games cannot tell those teams apart.")
    for row in prized[:10]:
        say(f"{row.team} ties with {listed(row.tied_with)}.")
    for amendment in results.amendments:
        verb = "disqualified" if amendment.disqualified else "reinstated"
        say(f"{amendment.at:%Y-%m-%d}: {amendment.team} is {verb}: {amendment.reason}")


def _cells(row: Row) -> list[object]:
    rank, remark = "-", "disqualified" if row.disqualified else "reference"
    if row.best_rank and row.worst_rank:
        rank, remark = rank_range(row.best_rank, row.worst_rank), "tie" if row.tied_with else ""
    return [
        *(rank, row.team, f"{row.name}@{row.version}"),
        *(f"{row.elo:.0f}", f"{row.low:.0f} to {row.high:.0f}"),
        *(f"{row.games:,}", f"{row.forfeits:,}"),
        remark if row.started or row.disqualified else "did not start",
    ]
