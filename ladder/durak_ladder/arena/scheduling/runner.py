"""The ladder's main loop, which keeps the executor busy and stores what comes back from it."""

import logging
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import datetime
from time import monotonic
from typing import NoReturn

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.scheduling import activity, judging
from durak_ladder.arena.scheduling.activity import Activity
from durak_ladder.arena.scheduling.challenges import Challenges
from durak_ladder.arena.scheduling.dispatcher import Dispatcher
from durak_ladder.arena.scheduling.jobs import Qualifier, Specs, title_of
from durak_ladder.arena.scheduling.shares import Shares
from durak_ladder.arena.scheduling.slots import Running, Slots
from durak_ladder.arena.uploads.intake import Intake
from durak_ladder.errors import LadderError
from durak_ladder.executors.base import Executor
from durak_ladder.ratings.sums.losses import score, twelfths_lost
from durak_ladder.settings import Settings
from durak_ladder.store.bots import versions
from durak_ladder.store.db.database import host_errors
from durak_ladder.store.db.schema import now
from durak_ladder.store.matches import write_matches
from durak_ladder.store.matches.write_matches import Fixture
from durak_ladder.store.people.history import LADDER
from durak_referee.errors import HostError
from durak_referee.result import MatchResult
from durak_referee.running.host import Platform
from durak_referee.text import one_line

POLL_SECONDS = 1.0
LONGEST_PAUSE = 30.0
MOST_FAILURES = 5
SANDBOX_RETRY_SECONDS = 30.0
TROUBLES_KEPT = 10
_DELAYED = (
    "the ladder's machine failed to play it, and will try again: tell the organiser if it lasts"
)

log = logging.getLogger("ladder")


class Runner:
    """A match is in the database before it starts, so the runner can be killed at any moment."""

    def __init__(
        self, ladder: Ladder, settings: Settings, executor: Executor, intake: Intake
    ) -> None:
        self._ladder, self._settings = ladder, settings
        self._executor, self._intake = executor, intake
        self._specs, self._shares = Specs(settings, ladder.files), Shares(settings.match_games)
        self._slots = Slots(executor, ladder.news)
        self._dispatcher = Dispatcher(ladder, settings, self._specs, self._slots, self._shares)
        self._challenges = Challenges(ladder, executor, self._specs, self._shares)
        self._failures: Counter[int] = Counter()
        self._troubles = 0
        self._paused_until = self._sandbox_checked = 0.0
        self._latest_troubles: deque[tuple[datetime, str]] = deque(maxlen=TROUBLES_KEPT)
        self._told: Activity | None = None
        self._noted: Platform | None = None

    def run(self, guard: Callable[[], AbstractContextManager[None]] = nullcontext) -> NoReturn:
        """Does each round of work inside `guard`, and waits outside it."""
        while True:
            with guard():
                self._ladder.news.clear()
                self._work()
            self._ladder.news.wait(POLL_SECONDS)

    def _work(self) -> None:
        try:
            self._collect()
            self._challenges.collect()
            self._ladder.refit()
            if monotonic() >= self._paused_until:
                self._fill()
        except HostError as error:
            self._pause(f"The ladder is held up: {error}")
        self._note_offers()
        self.tell_activity()

    def tell_activity(self) -> None:
        running, problem = self._slots.running.values(), self._intake.sandbox_problem
        latest = Activity(
            qualifiers={version.id: run.began for run, version in self._slots.qualifiers()},
            matches={run.job.id: run.began for run in running if isinstance(run.job, Fixture)},
            workers=self._executor.workers(),
            troubles=list(self._latest_troubles),
            sandbox_problem=problem and one_line(problem),
        )
        if latest != self._told and activity.write(self._ladder.store.folder, latest):
            self._told = latest

    def check_sandbox(self) -> None:
        if not self._settings.sandbox:
            return
        problem = self._executor.sandbox_problem(self._specs.sandbox)
        self._sandbox_checked = monotonic()
        if problem != self._intake.sandbox_problem:
            if problem:
                log.error("Uploads are refused and only house bots play, because %s", problem)
            else:
                log.info("The sandbox works again")
        self._intake.sandbox_problem = problem

    def _note_offers(self) -> None:
        with suppress(HostError):  # a cluster has no platform while it has no worker
            platform = self._executor.platform()
            if platform != self._noted and judging.note_offers(self._ladder, platform):
                self._noted = platform

    def _collect(self) -> None:
        """Stores finished jobs. Each keeps its slot until then, so a failed write is repeated."""
        running = self._slots.running
        done = [future for future in running if future.done()]
        # This comes second, so that a job that failed because its bot was removed is dropped, and
        # is not taken for a fault of the host.
        self._stop_unwanted()
        done = [future for future in done if future in running]
        played = {
            future: (job, future.result())
            for future in done
            if isinstance(job := running[future].job, Fixture) and not future.exception()
        }
        if played:
            self._ladder.finish(list(played.values()))
            self._troubles = 0
        for future in done:
            job, error = running[future].job, future.exception()
            if isinstance(job, Fixture) and not error:
                log.info("%s is over: %s", title_of(job), _scores(future.result()))
                for version, report in zip(job.versions, future.result().bots, strict=True):
                    self._shares.charge(version, report.awaited_seconds)
                    self._shares.note_pace(version, report, job.games)
            elif isinstance(job, Qualifier):
                self._judge(job, running[future], future)
            else:
                self._on_host_fault(job, error)
            del running[future]

    def _stop_unwanted(self) -> None:
        """Stops the jobs that were voided, removed or disabled, by this process or another."""
        with self._ladder.store.read() as db:
            scheduled = write_matches.unfinished_ids(db)
            uploads = {version.id for version in versions.qualifying(db)}
        for future, (job, *_) in list(self._slots.running.items()):
            if not (job.id in scheduled if isinstance(job, Fixture) else job.version.id in uploads):
                self._slots.stop(future)
                log.info("%s is stopped, as the organiser has called it off", title_of(job))

    def _judge(self, job: Qualifier, run: Running, played: Future[MatchResult]) -> None:
        try:
            rest = judging.judge(self._ladder, self._executor, job, played)
        except Exception as error:  # the upload waits for another try, and the others play on
            with self._ladder.store.write() as db:
                versions.note_delay(db, job.version.id, _DELAYED)
            seconds = self._dispatcher.qualifying.put_off(job.version)
            self._note_trouble(
                f"{title_of(job)} failed through no fault of its own: {error}", seconds
            )
            self.check_sandbox()
            return
        if not played.exception():
            result = played.result()
            self._shares.note_pace(job.version, result.bots[0], len(result.games))
        if rest:
            self._slots.start(rest, rest.specs[0], run.spare, run.started)
        elif not run.spare:  # in a spare slot it kept nobody waiting
            self._shares.charge(job.version, run.seconds)

    def _on_host_fault(self, match: Fixture, error: BaseException | None) -> None:
        """Pauses before the match is played again, or voids it if it keeps failing."""
        self._pause(f"{title_of(match)} failed through no fault of a bot: {error}")
        self.check_sandbox()
        self._failures[match.id] += not self._intake.sandbox_problem
        if self._failures[match.id] >= MOST_FAILURES:
            note = f"the ladder could not play it in {MOST_FAILURES} tries"
            log.error("%s is given up: %s", title_of(match), note)
            with suppress(LadderError):  # The organiser may have voided it meanwhile.
                self._ladder.void(match.id, note, LADDER)
            del self._failures[match.id]

    def _pause(self, why: str) -> None:
        seconds = min(LONGEST_PAUSE, 2.0 ** min(self._troubles - 1, 10))
        self._troubles += 1
        self._paused_until = monotonic() + seconds
        self._note_trouble(why, seconds)

    def _note_trouble(self, why: str, seconds: float) -> None:
        self._latest_troubles.append((now(), one_line(why)))
        log.warning("%s. Trying again in %g s", why, seconds)

    def _fill(self) -> None:
        due = monotonic() - self._sandbox_checked > SANDBOX_RETRY_SECONDS
        if self._intake.sandbox_problem and due:
            self.check_sandbox()
        with host_errors():
            self._ladder.files.require_free(self._settings.keep_free_mb)
        self._dispatcher.fill(sandbox_works=not self._intake.sandbox_problem)
        if self._executor.slots and not self._intake.sandbox_problem:
            self._challenges.fill(self._slots.free)


def _scores(result: MatchResult) -> str:
    games = result.games
    return ", ".join(f"{score(lost, len(games)):.0%}" for lost in twelfths_lost(games))
