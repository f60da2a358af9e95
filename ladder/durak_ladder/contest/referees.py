"""Plays a ladder's bots from an organiser's command, whether or not the server is running."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, contextmanager
from functools import partial
from typing import TypeVar

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.scheduling import judging
from durak_ladder.arena.scheduling.jobs import Qualifier, Specs
from durak_ladder.executors import open_executor
from durak_ladder.executors.base import Executor
from durak_ladder.settings import Settings
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.versions import BotVersion
from durak_referee.errors import HostError
from durak_referee.result import MatchResult
from durak_referee.spec import MatchSpec
from durak_referee.text import printable

TRIES = 3

T = TypeVar("T")
R = TypeVar("R")
log = logging.getLogger("ladder")


@contextmanager
def open_referees(ladder: Ladder, settings: Settings) -> Iterator["RefereePool"]:
    specs = Specs(settings, ladder.files)
    limits = specs.sandbox if settings.sandbox else None
    executor = open_executor(settings.jobs, settings.cluster, limits, insecure=settings.insecure)
    with closing(executor):
        if limits and (problem := executor.sandbox_problem(limits)):
            raise HostError(problem)
        yield RefereePool(ladder, executor, specs)


class RefereePool:
    """Plays matches side by side on an executor, and retries those that the host failed."""

    def __init__(self, ladder: Ladder, executor: Executor, specs: Specs) -> None:
        self._ladder, self._executor, self.specs = ladder, executor, specs

    @property
    def slots(self) -> int:
        return max(1, self._executor.slots)

    def results(
        self, jobs: Iterable[T], spec_of: Callable[[T], MatchSpec]
    ) -> Iterator[tuple[T, MatchResult]]:
        """Plays a match for each job, and yields the results as they come."""
        return self._outcomes(jobs, spec_of, lambda _, played: played.result())

    def qualify(self) -> None:
        """Plays the qualifying games of every waiting upload. A running server may do so too."""
        with self._ladder.store.read() as db:
            jobs = [Qualifier(v, self.specs.qualifiers(v)) for v in versions.qualifying(db)]
        judge = partial(judging.judge, self._ladder, self._executor)
        while jobs:
            outcomes = self._outcomes(jobs, lambda job: job.specs[0], judge)
            jobs = [rest for _, rest in outcomes if rest]

    def require_offers(self, failed: Sequence[BotVersion]) -> None:
        judging.require_offers(self._ladder, self._executor, failed)

    def _outcomes(
        self,
        jobs: Iterable[T],
        spec_of: Callable[[T], MatchSpec],
        outcome_of: Callable[[T, Future[MatchResult]], R],
    ) -> Iterator[tuple[T, R]]:
        """Yields each job's outcome as it ends. A job is taken only when a slot is free."""
        new_jobs = ((job, 1) for job in jobs)
        retries: deque[tuple[T, int]] = deque()
        running: dict[Future[MatchResult], tuple[T, int]] = {}
        while True:
            while len(running) < self.slots:
                if (attempt := retries.popleft() if retries else next(new_jobs, None)) is None:
                    break
                running[self._executor.submit(spec_of(attempt[0]))] = attempt
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, tries = running.pop(future)
                try:
                    outcome = outcome_of(job, future)
                except HostError as error:
                    if tries == TRIES:
                        raise
                    log.warning(
                        "A match failed through no fault of a bot, and restarts: %s",
                        printable(str(error)),
                    )
                    retries.append((job, tries + 1))
                else:
                    yield job, outcome
