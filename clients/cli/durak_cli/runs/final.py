"""`durak final run`, from the forecast to the last game."""

from collections.abc import Iterator
from contextlib import contextmanager

from durak_cli.output.terminal import Progress, counted, note, say, say_json
from durak_cli.runs.final_report import forecast_for, tell_forecast
from durak_ladder.arena.ladder import Ladder
from durak_ladder.contest import closing, final, rulings
from durak_ladder.contest.final import Final, Wishes
from durak_ladder.contest.forecast import Paces
from durak_ladder.contest.plan import Plan, sha256
from durak_ladder.contest.referees import Referees, open_referees
from durak_ladder.deadline import in_its_zone
from durak_ladder.settings import Settings
from durak_ladder.store import finals, versions
from durak_ladder.store.database import host_errors
from durak_ladder.store.schema import now
from durak_referee.errors import ArenaError, HostError


def forecast(ladder: Ladder, settings: Settings, wishes: Wishes, json: bool) -> None:
    with open_referees(ladder, settings) as referees, ladder.store.read() as db:
        plan, entered = final.draft(db, settings, wishes, referees.slots)
        paces, slots = Paces(db, entered, plan.seats, plan.places), referees.slots
    if json:
        say_json({"forecast": forecast_for(plan, paces, slots)._asdict()})
    else:
        tell_forecast(plan, paces, slots, say)


def play(ladder: Ladder, settings: Settings, wishes: Wishes, early: bool) -> None:
    """Returns once the final is sealed."""
    with host_errors(), rulings.alone(ladder.store):
        with ladder.store.read() as db:
            stored, games = finals.find(db), finals.games_played(db)
            if stored:
                closing.require_current(db, ladder, early)
        if stored:
            plan = Plan.model_validate_json(stored.plan)
            final.require_same(plan, wishes)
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


def _freeze(ladder: Ladder, settings: Settings, wishes: Wishes, referees: Referees) -> None:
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
        plan, entered = final.draft(db, settings, wishes, referees.slots)
        paces = Paces(db, entered, plan.seats, plan.places)
        commitment = final.freeze(db, plan, entered)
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
