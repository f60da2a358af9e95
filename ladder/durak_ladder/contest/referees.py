"""Plays a ladder's bots from an organiser's command, beside its server or without it."""

import logging
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, contextmanager
from time import sleep
from typing import TypeVar

from durak_ladder.arena.jobs import Qualifier, Specs, rivals_fault
from durak_ladder.arena.ladder import Ladder
from durak_ladder.executors import open_executor
from durak_ladder.executors.base import Executor
from durak_ladder.settings import Settings
from durak_ladder.store import locks, versions
from durak_referee.errors import HostError, NoStartError
from durak_referee.result import MatchResult
from durak_referee.spec import MatchSpec

TRIES = 3
UNPACKING_SECONDS = 120

T = TypeVar("T")
log = logging.getLogger("ladder")


@contextmanager
def open_referees(ladder: Ladder, settings: Settings) -> Iterator["Referees"]:
    specs = Specs(settings, ladder.files)
    limits = specs.sandbox if settings.sandbox else None
    with closing(open_executor(settings.jobs, settings.cluster, limits)) as executor:
        if limits and (problem := executor.sandbox_problem(limits)):
            raise HostError(problem)
        yield Referees(executor, specs)


class Referees:
    def __init__(self, executor: Executor, specs: Specs) -> None:
        self._executor, self.specs = executor, specs

    @property
    def slots(self) -> int:
        return max(1, self._executor.slots)

    def results(
        self, jobs: Iterable[T], spec_of: Callable[[T], MatchSpec]
    ) -> Iterator[tuple[T, MatchResult]]:
        """For bots that have qualified."""
        for job, outcome in self._outcomes(jobs, spec_of):
            assert isinstance(outcome, MatchResult)
            yield job, outcome

    def qualify(self, ladder: Ladder) -> None:
        """Settles every upload that is still waiting. A running server may get there first."""
        for _ in range(UNPACKING_SECONDS):
            if not (
                locks.is_held(ladder.store.folder / locks.SERVER) and ladder.files.has_arrivals()
            ):
                break
            sleep(1)
        with ladder.store.read() as db:
            jobs = [Qualifier(v, self.specs.qualifiers(v)) for v in versions.qualifying(db)]
        spoiled: Counter[int] = Counter()
        while jobs:
            waiting, jobs = jobs, []
            for job, outcome in self._outcomes(waiting, lambda job: job.specs[0]):
                if isinstance(outcome, NoStartError):
                    ladder.record_qualifier(job.version, outcome.told_of("it"), outcome.log)
                    continue
                ladder.note_pace(job.version, outcome)
                failure, rest = job.judged(outcome)
                if fault := rivals_fault(outcome):
                    spoiled[job.version.id] += 1
                    if spoiled[job.version.id] == TRIES:
                        raise HostError(f"greedy cannot play qualifying games here: {fault}")
                    jobs.append(job)
                elif failure or not rest.specs:
                    ladder.record_qualifier(job.version, failure, rest.log)
                else:
                    jobs.append(rest)

    def _outcomes(
        self, jobs: Iterable[T], spec_of: Callable[[T], MatchSpec]
    ) -> Iterator[tuple[T, MatchResult | NoStartError]]:
        """As they end. It takes a job only when a slot is free, and retries the host's faults."""
        fresh = ((job, 1) for job in jobs)
        again: deque[tuple[T, int]] = deque()
        running: dict[Future[MatchResult], tuple[T, int]] = {}
        while True:
            while len(running) < self.slots:
                if (attempt := again.popleft() if again else next(fresh, None)) is None:
                    break
                running[self._executor.submit(spec_of(attempt[0]))] = attempt
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, tries = running.pop(future)
                error = future.exception()
                if isinstance(error, HostError) and tries < TRIES:
                    log.warning("A match failed through no fault of a bot, and restarts: %s", error)
                    again.append((job, tries + 1))
                else:
                    yield job, error if isinstance(error, NoStartError) else future.result()
