"""Plays a match in a worker process, which gives the referee a core of its own."""

from __future__ import annotations

import atexit
from collections.abc import Callable
from contextlib import suppress
from threading import Event
from typing import TYPE_CHECKING

from durak_referee.errors import HostError, StoppedError
from durak_referee.running.helper_process import HelperProcess

if TYPE_CHECKING:  # A command calls `start_workers` before it loads these, which takes a while.
    from durak_referee.result import Game, MatchResult
    from durak_referee.spec import MatchSpec

OnGames = Callable[[list["Game"]], None]

_WORKER = "durak_referee.worker"
_idle: list[HelperProcess] = []


def start_workers(count: int) -> None:
    """Lets workers load while the caller is still getting ready for its matches."""
    with suppress(OSError):  # `play_match` tries again, and reports the failure.
        _idle.extend(HelperProcess(_WORKER).start() for _ in range(count))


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
        if not isinstance(message, list):
            return message  # type: ignore[no-any-return]
        if message:
            on_games(message)
    raise StoppedError


def _idle_worker() -> HelperProcess:
    with suppress(IndexError):
        while (worker := _idle.pop()).process.poll() is not None:
            worker.close()
        return worker
    try:
        return HelperProcess(_WORKER).start()
    except OSError as error:
        raise HostError(f"this machine cannot start a referee: {error}") from None


@atexit.register
def _close_idle_workers() -> None:
    for worker in _idle:  # They all exit at once.
        worker.process.terminate()
    while _idle:
        _idle.pop().close()
