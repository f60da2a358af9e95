"""Where matches run. Tournaments and the ladder know only `Executor`."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.util import find_spec
from threading import Event
from typing import Protocol

from durak_referee.errors import ArenaError
from durak_referee.match import OnGames, play_match
from durak_referee.result import MatchResult
from durak_referee.spec import MatchSpec, Sandbox

CLUSTER_PATIENCE = 60.0
MOST_AT_ONCE = 4096


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many matches can run at once, just now."""

    def submit(
        self, spec: MatchSpec, on_games: OnGames | None = None, spare: bool = False
    ) -> Future[MatchResult]:
        """Each game goes either to `on_games`, from any thread, or into the result.

        A `spare` match waits for no slot, and shares the cores with those that have one.
        """

    def stop(self, match: Future[MatchResult]) -> None:
        """Has the match end at once, with `StoppedError`. It does not wait for that."""

    def sandbox_problem(self, limits: Sandbox) -> str | None:
        """Why no match can be played in a sandbox, if that is so."""

    def close(self) -> None:
        """Stops all matches, and waits until their bots are gone."""


class MatchThreads:
    """A thread for each match. They only wait, as each match has a referee process."""

    def __init__(self, slots: int) -> None:
        self._threads = ThreadPoolExecutor(slots, "match")
        self._spare_threads = ThreadPoolExecutor(MOST_AT_ONCE, "spare")
        self._stops: dict[Future[MatchResult], Event] = {}

    def _start(self, play: Callable[[Event], MatchResult], spare: bool) -> Future[MatchResult]:
        stop = Event()
        match = (self._spare_threads if spare else self._threads).submit(play, stop)
        self._stops[match] = stop
        match.add_done_callback(self._stops.pop)
        return match

    def stop(self, match: Future[MatchResult]) -> None:
        if stop := self._stops.get(match):
            stop.set()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for match in list(self._stops):
            self.stop(match)
        self._threads.shutdown()
        self._spare_threads.shutdown()


class LocalExecutor(MatchThreads):
    def __init__(self, jobs: int | None = None) -> None:
        self.slots = jobs or cores()
        super().__init__(self.slots)

    def submit(
        self, spec: MatchSpec, on_games: OnGames | None = None, spare: bool = False
    ) -> Future[MatchResult]:
        return self._start(lambda stop: play_match(spec, on_games, stop), spare)

    @staticmethod
    def sandbox_problem(limits: Sandbox) -> str | None:
        from durak_referee.sandbox.doctor import diagnose

        problem = diagnose(limits)
        return problem and f"{problem.cause}. {problem.fix}"


def open_executor(
    jobs: int | None, cluster: str | None, sandbox: Sandbox | None, for_ever: bool = False
) -> Executor:
    """`for_ever` suits a server: it outwaits a cluster that is away, even at the start."""
    if not cluster:
        return LocalExecutor(jobs)
    if find_spec("distributed") is None:
        raise ArenaError("--cluster needs Dask: in a clone of the arena, pip install '.[cluster]'")
    from durak_ladder.cluster.executor import ClusterExecutor

    executor = ClusterExecutor(cluster, sandbox, None if for_ever else CLUSTER_PATIENCE)
    if not for_ever:
        try:
            executor.wait_for_workers()
        except BaseException:
            executor.close()
            raise
    return executor


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
