"""What a ladder is playing just now: in the executor's slots, and in a few spare ones.

A rated match is never cut short for another, as a bot could stall its way out of a lost one. The
spare slots are what keeps quick bots from waiting for slow ones.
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
"""For how long a qualifier can be sure of a spare slot."""
LONG_SECONDS = 10.0


class Running(NamedTuple):
    job: Job
    spare: bool
    started: float
    began: datetime
    """By the calendar, and of its present match alone."""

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
        """There is one, while every slot that is taken has been so for long."""
        regular = [run.seconds for run in self.running.values() if not run.spare]
        taken = any(run.spare and isinstance(run.job, Fixture) for run in self.running.values())
        return self._executor.slots > 0 and not taken and min(regular, default=0) > LONG_SECONDS

    def has_to_make_way(self, waiting: Qualifier) -> Future[MatchResult] | None:
        """A qualifier in a spare slot that has proved slower. Doubling lets slow ones end too."""
        patience = max(QUALIFIER_SECONDS, 2 * waiting.cut_off_after)
        spare = {f: r for f, r in self.running.items() if r.spare and isinstance(r.job, Qualifier)}
        slow = [future for future, run in spare.items() if run.seconds > patience]
        return min(slow, key=lambda future: spare[future].started, default=None)

    def qualifiers(self) -> list[tuple[Running, BotVersion]]:
        return [(r, r.job.version) for r in self.running.values() if isinstance(r.job, Qualifier)]

    def matches(self) -> list[tuple[Sequence[BotVersion], float]]:
        """The versions of each, and for how many seconds it has run."""
        running = self.running.values()
        return [(run.job.versions, run.seconds) for run in running if isinstance(run.job, Fixture)]

    def match_ids(self) -> set[int]:
        return {run.job.id for run in self.running.values() if isinstance(run.job, Fixture)}
