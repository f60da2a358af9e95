"""`Executor`, which is all that tournaments and the ladder know of where matches run."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import TYPE_CHECKING, NamedTuple, Protocol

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


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many matches can run at once, just now."""

    def workers(self) -> list[WorkerState]:
        """For an organiser to look at."""

    def submit(
        self, spec: MatchSpec, on_games: OnGames | None = None, spare: bool = False
    ) -> Future[MatchResult]:
        """Each game goes either to `on_games`, from any thread, or into the result.

        A `spare` match waits for no slot, and shares the cores with those that have one.
        """

    def stop(self, match: Future[MatchResult]) -> None:
        """Has the match end at once, with `StoppedError`. It does not wait for that."""

    def platform(self) -> "Platform":
        """Of a machine that plays. Raises `HostError` if there is none."""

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
