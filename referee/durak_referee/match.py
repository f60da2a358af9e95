"""`play_match`: from a plain spec to a plain result."""

import atexit
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Pipe
from threading import Event

from durak_referee.errors import HostError, StoppedError
from durak_referee.result import Game, MatchResult
from durak_referee.spec import MatchSpec

_WORKER = "import gc; gc.disable(); import durak_referee.worker as w; w.main()"

OnGames = Callable[[list[Game]], None]


def play_match(
    spec: MatchSpec, on_games: OnGames | None = None, stop: Event | None = None
) -> MatchResult:
    """Plays the match, and leaves no bot running. Any number of threads may call it at once.

    With `on_games`, games are handed over as they end and are not kept. Raises `NoStartError` if
    a bot never starts, `HostError` if the machine fails, and `StoppedError` once `stop` is set.
    """
    games: list[Game] = []
    worker = _idle_worker()
    try:
        result = worker.play(spec, on_games or games.extend, stop or Event())
    except BaseException:
        worker.close()
        raise
    _idle.append(worker)
    if isinstance(result, Exception):
        raise result
    result.games = sorted(games)
    return result


def referees_environment() -> dict[str, str]:
    return {"GRPC_VERBOSITY": "NONE", "GRPC_ENABLE_FORK_SUPPORT": "0", **os.environ}


class _Worker:
    """A referee in a process of its own, which gives it a core and the care of its bots."""

    def __init__(self) -> None:
        try:
            self._pipe, far_end = Pipe()
            with far_end:
                self.process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _WORKER, str(far_end.fileno())],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    pass_fds=[far_end.fileno()],
                    env=referees_environment(),
                    # Out of reach of Ctrl-C and the like, so that it always cleans up.
                    start_new_session=True,
                )
        except OSError as error:
            raise HostError(f"this machine cannot start a referee: {error}") from None

    def play(self, spec: MatchSpec, on_games: OnGames, stop: Event) -> MatchResult | Exception:
        with suppress(OSError):  # a dead worker shows below
            self._pipe.send(spec)
        while not stop.is_set():
            try:
                message = self._pipe.recv() if self._pipe.poll(0.05) else []
            except (EOFError, OSError):
                raise HostError("the referee's process died during the match") from None
            if isinstance(message, MatchResult | Exception):
                return message
            if message:
                on_games(message)
        raise StoppedError

    def hang_up(self) -> None:
        self._pipe.close()

    def close(self) -> None:
        self.hang_up()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


_idle: list[_Worker] = []


def _idle_worker() -> _Worker:
    with suppress(IndexError):
        while (worker := _idle.pop()).process.poll() is not None:
            worker.close()
        return worker
    return _Worker()


@atexit.register
def _close_idle_workers() -> None:
    for worker in _idle:
        worker.hang_up()
    while _idle:
        _idle.pop().close()
