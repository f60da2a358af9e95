"""Plays a match in a worker process, which gives the referee a core of its own."""

import atexit
from collections.abc import Callable
from contextlib import suppress
from threading import Event

from durak_referee.errors import HostError, StoppedError
from durak_referee.result import Game, MatchResult
from durak_referee.running.helper_process import HelperProcess
from durak_referee.spec import MatchSpec

OnGames = Callable[[list[Game]], None]

_idle: list[HelperProcess] = []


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
        result = _play(worker, spec, on_games or games.extend, stop or Event())
    except BaseException:
        worker.close()
        raise
    _idle.append(worker)
    if isinstance(result, Exception):
        raise result
    result.games = sorted(games)
    return result


def _play(
    worker: HelperProcess, spec: MatchSpec, on_games: OnGames, stop: Event
) -> MatchResult | Exception:
    worker.send(spec)
    while not stop.is_set():
        try:
            message = worker.receive() if worker.pipe.poll(0.05) else []
        except OSError:
            raise HostError("the referee's process died during the match") from None
        if isinstance(message, MatchResult | Exception):
            return message
        if message:
            on_games(message)
    raise StoppedError


def _idle_worker() -> HelperProcess:
    with suppress(IndexError):
        while (worker := _idle.pop()).process.poll() is not None:
            worker.close()
        return worker
    try:
        return HelperProcess("durak_referee.worker").start()
    except OSError as error:
        raise HostError(f"this machine cannot start a referee: {error}") from None


@atexit.register
def _close_idle_workers() -> None:
    while _idle:
        _idle.pop().close()
