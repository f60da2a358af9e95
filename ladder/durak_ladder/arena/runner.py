"""Keeps the executor's slots filled, and stores what comes back."""

import logging
from collections import Counter
from concurrent.futures import Future
from time import monotonic
from typing import NoReturn

from durak_ladder.arena.intake import Intake
from durak_ladder.arena.jobs import Qualifier, Specs, is_house_only
from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.scheduler import Scheduler
from durak_ladder.arena.settings import Settings
from durak_ladder.executor import Executor
from durak_ladder.losses import score, twelfths_lost
from durak_ladder.store import matches, versions
from durak_ladder.store.database import host_errors
from durak_ladder.store.matches import Fixture
from durak_ladder.store.read_bots import side_of
from durak_ladder.store.versions import label_of
from durak_referee.errors import BotError, HostError
from durak_referee.result import MatchResult
from durak_referee.spec import MatchSpec
from durak_rules.deals import seed_hash

POLL_SECONDS = 1.0
LONGEST_PAUSE = 30.0
MOST_FAILURES = 5
SANDBOX_RETRY_SECONDS = 30.0

Job = Fixture | Qualifier
log = logging.getLogger("ladder")


class Runner:
    """All that it must not forget is in the database, so it can be killed at any moment."""

    def __init__(
        self, ladder: Ladder, settings: Settings, executor: Executor, intake: Intake
    ) -> None:
        self._ladder, self._settings = ladder, settings
        self._executor, self._intake = executor, intake
        self._specs, self._scheduler = Specs(settings, ladder.files), Scheduler(settings)
        self._running: dict[Future[MatchResult], Job] = {}
        self._failures: Counter[str] = Counter()
        self._troubles = 0
        self._paused_until = self._sandbox_checked = 0.0
        self._resting: tuple[int, bool] | None = None

    def run(self) -> NoReturn:
        while True:
            self._ladder.news.clear()
            try:
                self._collect()
                if monotonic() >= self._paused_until:
                    self._fill()
            except HostError as error:
                self._pause(f"The ladder is held up: {error}")
            self._ladder.news.wait(POLL_SECONDS)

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

    def _collect(self) -> None:
        """A job leaves `_running` only when it is stored, so a failed write is tried again."""
        done = [future for future in self._running if future.done()]
        played = {
            future: (job, future.result())
            for future in done
            if isinstance(job := self._running[future], Fixture) and not future.exception()
        }
        if played:
            self._ladder.finish(list(played.values()))
            self._troubles = 0
        for future in done:
            job, error = self._running[future], future.exception()
            if future in played:
                log.info("%s is over: %s", _title(job), _scores(future.result()))
            elif isinstance(job, Qualifier) and not error:
                self._judge(job, future.result())
            elif isinstance(job, Qualifier) and isinstance(error, BotError):
                why = str(error).replace(label_of(job.version), "it", 1)
                self._ladder.record_qualifier(job.version, why, error.log)
            else:
                self._on_host_fault(job, error)
            del self._running[future]

    def _judge(self, qualifier: Qualifier, result: MatchResult) -> None:
        failure, rest = qualifier.judged(result)
        if failure or not rest.specs:
            self._ladder.record_qualifier(rest.version, failure, rest.log)
        else:
            self._start(rest, rest.specs[0])

    def _on_host_fault(self, job: Job, error: BaseException | None) -> None:
        """Nobody loses: the job stays in the database, and is started again."""
        self._pause(f"{_title(job)} failed through no fault of a bot: {error}")
        self.check_sandbox()
        if self._intake.sandbox_problem:
            return
        self._failures[_title(job)] += 1
        if self._failures[_title(job)] >= MOST_FAILURES:
            note = f"the ladder could not play it in {MOST_FAILURES} tries"
            log.error("%s is given up: %s", _title(job), note)
            if isinstance(job, Qualifier):
                self._ladder.record_qualifier(job.version, f"{note}: submit it again", "")
            else:
                self._ladder.void(job.id, note)
            del self._failures[_title(job)]

    def _pause(self, why: str) -> None:
        seconds = min(LONGEST_PAUSE, 2.0 ** min(self._troubles - 1, 10))
        self._troubles += 1
        self._paused_until = monotonic() + seconds
        log.warning("%s. Trying again in %g s", why, seconds)

    def _fill(self) -> None:
        due = monotonic() - self._sandbox_checked > SANDBOX_RETRY_SECONDS
        if self._intake.sandbox_problem and due:
            self.check_sandbox()
        if len(self._running) >= self._executor.slots:
            return
        with host_errors():
            self._ladder.files.require_free(self._settings.keep_free_mb)
        sandbox_works = not self._intake.sandbox_problem
        running = {_title(job) for job in self._running.values()}
        with self._ladder.store.read() as db:
            waiting: list[Job] = [
                Qualifier(version, self._specs.qualifiers(version))
                for version in (versions.qualifying(db) if sandbox_works else [])
            ]
            waiting += [
                fixture
                for fixture in matches.unfinished(db, but=self._match_ids())
                if sandbox_works or is_house_only(fixture)
            ]
            # While the ladder rests and nothing changes, there is nothing to decide or to write.
            unchanged = self._resting == (self._ladder.changes(db), sandbox_works)
        waiting = [job for job in waiting if _title(job) not in running]
        room = self._executor.slots - len(self._running)
        if len(waiting) < room and not unchanged:
            waiting += self._schedule(room - len(waiting), waiting, sandbox_works)
        for job in waiting[:room]:
            if isinstance(job, Fixture):
                self._start(job, self._specs.match(job, sandbox_works))
            else:
                self._start(job, job.specs[0])

    def _schedule(self, count: int, waiting: list[Job], sandbox_works: bool) -> list[Fixture]:
        fixtures: list[Fixture] = []
        under_way = [
            tuple(version.id for version in job.versions)
            for job in [*self._running.values(), *waiting]
            if isinstance(job, Fixture)
        ]
        with self._ladder.changing(republish=()) as db:
            able = {v.id: v for v in versions.playing(db) if sandbox_works or v.is_house}
            sides = {version_id: side_of(version) for version_id, version in able.items()}
            while len(fixtures) < count:
                lineup = self._scheduler.choose(self._ladder.boards, sides, under_way)
                if lineup is None:
                    break
                under_way.append(lineup)
                games = self._settings.match_games
                fixtures.append(matches.schedule(db, [able[v] for v in lineup], games))
            state = self._ladder.changes(db), sandbox_works
        self._resting = state if len(fixtures) < count else None
        for fixture in fixtures:
            log.info("%s is scheduled, seed hash %s", _title(fixture), seed_hash(fixture.seed))
        if not under_way and not waiting and not self._running:
            log.info("Resting: no board needs more games. An upload wakes the ladder")
        return fixtures

    def _match_ids(self) -> set[int]:
        return {job.id for job in self._running.values() if isinstance(job, Fixture)}

    def _start(self, job: Job, spec: MatchSpec) -> None:
        future = self._executor.submit(spec)
        self._running[future] = job
        future.add_done_callback(lambda _: self._ladder.news.set())


def _title(job: Job) -> str:
    if isinstance(job, Qualifier):
        return f"The qualifier of {label_of(job.version)}"
    return f"Match {job.id} ({', '.join(map(label_of, job.versions))})"


def _scores(result: MatchResult) -> str:
    games = result.games
    return ", ".join(f"{score(lost, len(games)):.0%}" for lost in twelfths_lost(games))
