"""Plays matches on this machine."""

from threading import Event
from typing import TYPE_CHECKING

from durak_ladder.executors.base import Executor, WorkerState
from durak_ladder.executors.cores import cores
from durak_referee.errors import SandboxError
from durak_referee.match import OnGames, play_match
from durak_referee.result import MatchResult
from durak_referee.spec import MatchSpec, Sandbox

if TYPE_CHECKING:
    from durak_referee.running.host import Platform


class LocalExecutor(Executor):
    def __init__(self, jobs: int | None = None) -> None:
        self._slots = jobs or cores()
        super().__init__(self._slots)

    @property
    def slots(self) -> int:
        return self._slots

    def workers(self) -> list[WorkerState]:
        return [WorkerState("this machine", self.slots, None)]

    def _play(
        self, spec: MatchSpec, on_games: OnGames | None, spare: bool, stop: Event
    ) -> MatchResult:
        return play_match(spec, on_games, stop)

    @staticmethod
    def platform() -> "Platform":
        from durak_referee.running.host import this_platform

        return this_platform()

    @staticmethod
    def sandbox_problem(limits: Sandbox) -> str | None:
        from durak_referee.doctor import diagnose

        problem = diagnose(limits)
        return problem and f"{SandboxError(problem.cause)}. {problem.fix}"
