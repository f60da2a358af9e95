"""`durak final run` forecasts, freezes and plays a final."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Annotated

from typer import BadParameter, Option

from durak_cli.admin.data_folder import Config, DataFlags, HostingFlags, prepare_to_play
from durak_cli.admin.final_results import FinalName, results
from durak_cli.options import Json, number
from durak_cli.output.terminal import Progress, counted, note, say, say_json
from durak_ladder.arena.ladder import Ladder
from durak_ladder.contest.final import entries, freezing, marks, publishing
from durak_ladder.contest.final.forecast import Forecast, Paces
from durak_ladder.contest.final.freezing import FinalOptions
from durak_ladder.contest.final.plan import Plan, sha256
from durak_ladder.contest.final.playing import Final
from durak_ladder.contest.referees import RefereePool, open_referees
from durak_ladder.deadline import in_words
from durak_ladder.settings import Settings
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.versions import BotVersion
from durak_ladder.store.db.database import host_errors
from durak_ladder.store.db.schema import SEASON
from durak_ladder.store.matches import finals
from durak_referee.errors import HostError

MAX_GAMES = 10**7
MAX_HOURS = 1000
_HOURS_HELP = "A budget of time instead. The first round and running matches always finish."
_PASS_HELP = "Judge each entry by its score against this bot. Default mark: par. Repeatable."


def run(
    flags: HostingFlags,
    name: FinalName,
    games: Annotated[
        int | None, number("The budget of games. Default: 1,000 per entry.", 1, MAX_GAMES)
    ] = None,
    hours: Annotated[float | None, Option(metavar="H", help=_HOURS_HELP)] = None,
    places: Annotated[int | None, number("The places to settle. Default: 3.", metavar="K")] = None,
    seats: Annotated[
        int | None, number("The table size. Default: the ladder's smallest.", 2, 4)
    ] = None,
    pass_marks: Annotated[
        list[str] | None, Option("--pass", metavar="BOT[:PERCENT]", help=_PASS_HELP)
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
    asked = FinalOptions(games, hours, places, seats, name, list(map(_mark, pass_marks or ())))
    with flags.open_with_settings(config) as (ladder, settings):
        prepare_to_play(settings)
        if forecast:
            _say_forecast(ladder, settings, asked, json)
            return
        _play_or_resume(ladder, settings, asked, early)
    results(DataFlags(flags.data, settings.db), name, json=json)
    if early and name == SEASON:
        note("If this was a rehearsal, end it with `durak final discard`.", style="yellow")


def _mark(text: str) -> tuple[str, float | None]:
    bot, colon, typed = text.partition(":")
    with suppress(ValueError):
        if not colon or 1 <= (percent := float(typed.rstrip("% ").replace(",", "."))) <= 99:
            return bot, round(percent / 100, 6) if colon else None
    raise BadParameter(f"give a percent from 1 to 99, as in {bot}:55", param_hint="--pass")


def _say_forecast(ladder: Ladder, settings: Settings, asked: FinalOptions, json: bool) -> None:
    with open_referees(ladder, settings) as referees, ladder.store.read() as db:
        plan, entered = freezing.draft(db, settings, asked, referees.slots)
        paces = Paces(db, entered[: len(plan.entries)], plan.seats, plan.places)
    if json:
        say_json({"forecast": _forecast_for(plan, paces, referees.slots)._asdict()})
    else:
        _tell_forecast(plan, entered, paces, referees.slots, say)


def _play_or_resume(ladder: Ladder, settings: Settings, asked: FinalOptions, early: bool) -> None:
    """Freezes a new final or finds the stored one, and plays it to its end."""
    name = asked.name
    with host_errors(), publishing.final_lock(ladder.store, name):
        with ladder.store.read() as db:
            stored, games = finals.find(db, name), finals.games_played(db, name)
            if name == SEASON and stored:
                entries.require_current(db, ladder, early)
            elif name == SEASON and not early:
                entries.require_closed(db, ladder)
        if stored:
            plan = Plan.model_validate_json(stored.plan)
            freezing.require_same(plan, asked)
            if stored.results:
                note("This final is over, and nothing is left to play.")
                return
            note(f"Resuming after {counted(games, 'game')}. Commitment: {sha256(stored.plan)}")
            settings = settings.model_copy(update=dict(plan.limits))
        with open_referees(ladder, settings) as referees:
            if not stored:
                _freeze(ladder, settings, asked, referees, early)
            _play(Final(ladder.store, name, referees))


def _freeze(
    ladder: Ladder, settings: Settings, asked: FinalOptions, referees: RefereePool, early: bool
) -> None:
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
        if asked.name == SEASON and not early:  # A team may have got an extension meanwhile.
            entries.require_closed(db, ladder)
        plan, entered = freezing.draft(db, settings, asked, referees.slots)
        paces = Paces(db, entered[: len(plan.entries)], plan.seats, plan.places)
        commitment = freezing.freeze(db, plan, entered)
    _tell_forecast(plan, entered, paces, referees.slots, note)
    note(f"The entries and seeds are frozen. Announce this commitment: {commitment}")


def _play(run: Final) -> None:
    def advance() -> None:
        progress.status = f"round {run.round}"
        progress.advance(_budget_spent(run) - progress.done)

    hours = run.plan.hours
    progress = Progress(round(3600 * hours), "s") if hours else Progress(run.budget, "games")
    progress.done = _budget_spent(run)
    try:
        with progress.shown():
            run.rank(advance)
        if run.plan.marks:
            with Progress(None, "games, now for the pass marks", run.games).shown() as total:
                run.examine(lambda: total.advance(run.games - total.done))
        run.seal()
    except HostError as error:
        raise HostError(
            f"{error}. No bot loses by a fault of the machine: mend it, and the same command "
            f"resumes. {finals.command('disqualify', run.plan.name)} lets it go on without a team"
        ) from None
    except (KeyboardInterrupt, SystemExit):
        note("The same command resumes the final.")
        raise


def _budget_spent(run: Final) -> int:
    return round(run.seconds) if run.plan.hours else run.games


def _forecast_for(plan: Plan, paces: Paces, slots: int) -> Forecast:
    games = plan.games or paces.games_in(3600 * (plan.hours or 0), plan.match_games, slots)
    return paces.forecast(games, plan.match_games, slots)


def _tell_forecast(
    plan: Plan, entered: Sequence[BotVersion], paces: Paces, slots: int, tell: Callable[[str], None]
) -> None:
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
    for bot in entered[len(plan.entries) :]:
        size = marks.match_size(plan)
        least, most = (
            _duration(paces.seconds_for_a_mark(bot, games, size, slots) * teams / len(plan.entries))
            for games in (marks.FIRST_LOOK * size, marks.MOST_GAMES)
        )
        tell(f"The pass mark of {bot.name} adds about {least}, or {most} if all teams are close.")
    pace, entry = max(zip(paces.each, plan.entries, strict=True), key=lambda pair: pair[0].game)
    guessed = f" {paces.unmeasured} have no timings, and are guessed." if paces.unmeasured else ""
    tell(f"The slowest entry is {entry.label}, at {1000 * pace.game:,.1f} ms a game.{guessed}")


def _duration(seconds: float) -> str:
    return f"{max(1, seconds):.0f} s" if seconds < 300 else in_words(timedelta(seconds=seconds))


def _two_digits(count: int) -> int:
    return round(count, 2 - len(str(count)))
