"""Tracks what a ladder is playing, in the executor's regular slots and in a few spare ones.

A rated match is never cut short for another, as a bot could then stall its way out of a lost one.
Instead, the spare slots keep quick bots from waiting for slow ones. An upload that finds no free
slot qualifies in a spare one. If those are all taken, a slow qualifier is cut off, and later goes
on from the table size that it had reached. One more spare slot plays matches of quick bots while
every regular slot is held by a long match.
"""

from collections.abc import Sequence
from concurrent.futures import Future
from datetime import datetime
from threading import Event
from time import monotonic
from typing import NamedTuple

from durak_ladder.arena.scheduling.jobs import Job, Qualifier
from durak_ladder.executors.base import Executor
from durak_ladder.store.bots.versions import BotVersion
from durak_ladder.store.db.schema import now
from durak_ladder.store.matches.write_matches import Fixture
from durak_referee.result import MatchResult
from durak_referee.spec import MatchSpec

SPARE_FOR_QUALIFIERS = 3
QUALIFIER_SECONDS = 5.0
"""A qualifier keeps its spare slot for at least this long."""
LONG_SECONDS = 10.0


class Running(NamedTuple):
    job: Job
    spare: bool
    started: float
    began: datetime
    """The date and time at which the present match began. `started` covers the whole job."""

    @property
    def seconds(self) -> float:
        return monotonic() - self.started


class Slots:
    def __init__(self, executor: Executor, news: Event) -> None:
        self._executor, self._news = executor, news
        self.running: dict[Future[MatchResult], Running] = {}

    def start(self, job: Job, spec: MatchSpec, spare: bool, started: float | None = None) -> None:
        future = self._executor.submit(spec, spare=spare)
        self.running[future] = Running(job, spare, started or monotonic(), now())
        future.add_done_callback(lambda _: self._news.set())

    def stop(self, future: Future[MatchResult]) -> Running:
        self._executor.stop(future)
        return self.running.pop(future)

    @property
    def free(self) -> int:
        return max(0, self._executor.slots - sum(not run.spare for run in self.running.values()))

    @property
    def has_spare_for_qualifier(self) -> bool:
        taken = sum(run.spare for run, _ in self.qualifiers())
        return self._executor.slots > 0 and taken < SPARE_FOR_QUALIFIERS

    @property
    def has_spare_for_match(self) -> bool:
        """Tells whether the spare slot for matches is free, and all regular jobs have run long."""
        regular = [run.seconds for run in self.running.values() if not run.spare]
        taken = any(run.spare and isinstance(run.job, Fixture) for run in self.running.values())
        return self._executor.slots > 0 and not taken and min(regular, default=0) > LONG_SECONDS

    def has_to_make_way(self, waiting: Qualifier) -> Future[MatchResult] | None:
        """Finds a qualifier in a spare slot that has proved slower than the one that waits.

        The time that it is allowed doubles with each cut, so that slow qualifiers end too.
        """
        patience = max(QUALIFIER_SECONDS, 2 * waiting.cut_off_after)
        spare = {f: r for f, r in self.running.items() if r.spare and isinstance(r.job, Qualifier)}
        slow = [future for future, run in spare.items() if run.seconds > patience]
        return min(slow, key=lambda future: spare[future].started, default=None)

    def qualifiers(self) -> list[tuple[Running, BotVersion]]:
        return [(r, r.job.version) for r in self.running.values() if isinstance(r.job, Qualifier)]

    def matches(self) -> list[tuple[Sequence[BotVersion], float]]:
        """Returns each running match's versions, and the seconds for which it has run."""
        running = self.running.values()
        return [(run.job.versions, run.seconds) for run in running if isinstance(run.job, Fixture)]

    def match_ids(self) -> set[int]:
        return {run.job.id for run in self.running.values() if isinstance(run.job, Fixture)}
