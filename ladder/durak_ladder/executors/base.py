"""Defines `Executor`, which is all that tournaments and the ladder know of where matches run."""

from abc import ABC, abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

from durak_referee.match import OnGames
from durak_referee.result import MatchResult
from durak_referee.spec import MatchSpec, Sandbox

if TYPE_CHECKING:
    from durak_referee.running.host import Platform

MOST_AT_ONCE = 4096


class WorkerState(NamedTuple):
    address: str
    slots: int
    problem: str | None


class Executor(ABC):
    """Gives each match a thread, which only waits for the match's referee process."""

    def __init__(self, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, "match")
        self._spare_threads = ThreadPoolExecutor(MOST_AT_ONCE, "spare")
        self._stops: dict[Future[MatchResult], Event] = {}

    def submit(
        self, spec: MatchSpec, on_games: OnGames | None = None, spare: bool = False
    ) -> Future[MatchResult]:
        """Starts a match. Each game goes either to `on_games`, from any thread, or into the result.

        A `spare` match waits for no slot, and shares the cores with those that have one.
        """
        threads, stop = self._spare_threads if spare else self._threads, Event()
        match = threads.submit(self._play, spec, on_games, spare, stop)
        self._stops[match] = stop
        match.add_done_callback(self._stops.pop)
        return match

    def stop(self, match: Future[MatchResult]) -> None:
        """Tells a match to end at once with `StoppedError`, and does not wait for that."""
        if stop := self._stops.get(match):
            stop.set()

    def close(self) -> None:
        """Stops all matches, and waits until their bots are gone."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for match in list(self._stops):
            self.stop(match)
        self._threads.shutdown()
        self._spare_threads.shutdown()

    @property
    @abstractmethod
    def slots(self) -> int:
        """How many matches can run at once just now."""

    @abstractmethod
    def workers(self) -> list[WorkerState]:
        """Describes the workers, for an organiser to look at."""

    @abstractmethod
    def platform(self) -> "Platform":
        """Describes a machine that plays, or raises `HostError` if there is none."""

    @abstractmethod
    def sandbox_problem(self, limits: Sandbox) -> str | None:
        """Returns why no match can be played in a sandbox, or None if nothing stands in the way."""

    @abstractmethod
    def _play(
        self, spec: MatchSpec, on_games: OnGames | None, spare: bool, stop: Event
    ) -> MatchResult: ...
