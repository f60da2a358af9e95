"""Where matches run. Tournaments and the ladder know only `Executor`."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.util import find_spec
from threading import Event
from typing import Protocol

from durak_referee.errors import ArenaError
from durak_referee.match import OnGames, play_match
from durak_referee.result import MatchResult
from durak_referee.spec import MatchSpec, Sandbox

CLUSTER_PATIENCE = 60.0


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many matches can run at once, just now."""

    def submit(self, spec: MatchSpec, on_games: OnGames | None = None) -> Future[MatchResult]:
        """Each game goes either to `on_games`, from any thread, or into the result."""

    def sandbox_problem(self, limits: Sandbox) -> str | None:
        """Why no match can be played in a sandbox, if that is so."""

    def close(self) -> None:
        """Stops all matches, and waits until their bots are gone."""


class LocalExecutor:
    def __init__(self, jobs: int | None = None) -> None:
        self.slots = jobs or cores()
        self._stop = Event()
        # The threads only wait: each match has a referee process.
        self._threads = ThreadPoolExecutor(self.slots, "match")

    def submit(self, spec: MatchSpec, on_games: OnGames | None = None) -> Future[MatchResult]:
        return self._threads.submit(play_match, spec, on_games, self._stop)

    @staticmethod
    def sandbox_problem(limits: Sandbox) -> str | None:
        from durak_referee.sandbox.doctor import diagnose

        problem = diagnose(limits)
        return problem and f"{problem.cause}. {problem.fix}"

    def close(self) -> None:
        self._stop.set()
        self._threads.shutdown(cancel_futures=True)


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
