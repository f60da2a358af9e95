"""Hands matches to Dask workers, and plays a match again if its worker goes away."""

import logging
import tempfile
from contextlib import suppress
from pathlib import Path
from threading import Event
from time import monotonic
from typing import Any

from distributed.comm.addressing import parse_address, parse_host_port

from durak_ladder.executors.base import MOST_AT_ONCE, Executor, WorkerState
from durak_ladder.executors.cluster import tasks
from durak_ladder.executors.cluster.fleet import Fleet, Worker
from durak_ladder.locations import is_loopback
from durak_referee.bots.packing import digest_of, files_of, require_files, zip_of
from durak_referee.errors import ArenaError, HostError, StoppedError
from durak_referee.match import OnGames
from durak_referee.result import MatchResult
from durak_referee.running.host import Platform
from durak_referee.spec import BotKind, BotSpec, MatchSpec, Sandbox

MOST_TRIES = 10
POLL_SECONDS = 0.25

log = logging.getLogger("ladder")


def require_protected(address: str) -> None:
    """Refuses an address that is neither TLS nor loopback, without looking up any name."""
    scheme, location = parse_address(address)
    if scheme in ("tls", "wss"):
        return
    with suppress(ValueError):
        host, _ = parse_host_port(location, default_port=0)
        if is_loopback(host):
            return
    raise ArenaError(
        f"to {address}, bots, seeds and results would cross the network in the clear, and whoever "
        "answered could run code here: give --cluster a tls:// address, as in docs/cluster.md, "
        "or add --insecure if a private network protects them"
    )


class _LostError(Exception):
    """The worker or the scheduler went away."""


class ClusterExecutor(Executor):
    """Pins each match to a worker with room, because Dask knows nothing of the hosts' cores.

    `patience` is how many seconds a match waits for a fit worker, or None to wait for ever.
    """

    def __init__(self, address: str, sandbox: Sandbox | None, patience: float | None) -> None:
        super().__init__(MOST_AT_ONCE)
        self._address, self._patience = address, patience
        self._fleet = Fleet(address, sandbox)
        self._digests: dict[tuple[object, ...], str] = {}

    @property
    def slots(self) -> int:
        return self._fleet.room().total()

    def workers(self) -> list[WorkerState]:
        return [
            WorkerState(w.address, min(w.threads, w.cores) if w.is_fit else 0, w.problem)
            for w in self._fleet.workers()
        ] or [WorkerState(self._address, 0, self._why_idle())]

    def wait_for_workers(self) -> None:
        """Waits until the workers that are present have been surveyed. Raises if none can play."""
        fleet, started = self._fleet, monotonic()
        with fleet.changed:
            while not fleet.looked or any(worker.survey for worker in fleet.workers()):
                if self.slots and monotonic() - started > 5:  # The others are too busy to answer.
                    return
                fleet.changed.wait(POLL_SECONDS)
        if fleet.trouble or (fleet.workers() and not self.slots):
            raise HostError(self._why_idle())
        if not self.slots:
            log.warning("The cluster has no workers yet: waiting for one")

    def platform(self) -> Platform:
        for worker in self._fleet.workers():
            if worker.is_fit and worker.platform:
                return worker.platform
        raise HostError("the ladder has no machine for bots just now: try again later")

    def sandbox_problem(self, limits: Sandbox) -> str | None:
        """Returns None, because matches wait for a worker that has a sandbox."""
        return None

    def close(self) -> None:
        super().close()
        self._fleet.close()

    def _play(
        self, spec: MatchSpec, on_games: OnGames | None, spare: bool, stop: Event
    ) -> MatchResult:
        try:
            digests = [self._digest(bot) for bot in spec.bots]
            for _ in range(MOST_TRIES):
                worker, failed = self._reserve(spare, stop), False
                try:
                    return self._play_on(worker, spec, digests, stop)
                except _LostError as error:
                    failed = True
                    log.warning("A match on %s is played again: %s", worker.address, error)
                except HostError:
                    failed = True
                    raise
                finally:
                    self._fleet.release(worker, spare, failed)
        except OSError as error:
            raise HostError(f"cannot read a bot's files: {error}") from None
        raise HostError(f"a match was lost with its worker {MOST_TRIES} times")

    def _digest(self, bot: BotSpec) -> str | None:
        if bot.kind is BotKind.HOUSE or bot.broken:
            return None
        require_files(bot)
        key = bot.folder, bot.run, bot.files
        if key not in self._digests:
            self._digests[key] = digest_of(bot)
        return self._digests[key]

    def _reserve(self, spare: bool, stop: Event) -> Worker:
        had_slots = monotonic()
        with self._fleet.changed:
            while (worker := self._fleet.reserve(spare)) is None:
                if stop.is_set():
                    raise StoppedError
                if self.slots:
                    had_slots = monotonic()
                elif self._patience is not None and monotonic() - had_slots > self._patience:
                    raise HostError(self._why_idle())
                self._fleet.changed.wait(POLL_SECONDS)
        return worker

    def _play_on(
        self, worker: Worker, spec: MatchSpec, digests: list[str | None], stop: Event
    ) -> MatchResult:
        bots = {digest: bot for digest, bot in zip(digests, spec.bots, strict=True) if digest}
        while True:
            result = self._call(worker, stop, tasks.play, tasks.arena_version(), spec, digests)
            if isinstance(result, MatchResult):
                return result
            with worker.shipping:  # Another match may be sending the same files.
                missing = self._call(worker, stop, tasks.missing, list(bots))
                zips = {d: (_zipped(bots[d]), bots[d].run[0]) for d in missing}
                self._call(worker, stop, tasks.receive, list(bots), zips)

    def _call(self, worker: Worker, stop: Event, task: Any, *arguments: object) -> Any:
        future = None
        try:
            future = worker.client.submit(task, *arguments, workers=[worker.address], pure=False)
            done = Event()
            future.add_done_callback(lambda _: done.set())
            while not done.wait(POLL_SECONDS):
                if stop.is_set():
                    raise StoppedError
                if worker.gone:
                    raise _LostError("its worker or the scheduler has gone")
            return future.result(timeout=60)
        except (ArenaError, _LostError):
            raise
        except Exception as error:  # Dask has many ways to say that a peer has gone.
            if stop.is_set():
                raise StoppedError from None
            raise _LostError(repr(error)) from None
        finally:
            if future is not None:
                with suppress(Exception):
                    future.release()

    def _why_idle(self) -> str:
        if self._fleet.trouble:
            return f"no Dask scheduler answers at {self._address}: {self._fleet.trouble}"
        problems = [f"{w.address}: {w.problem}" for w in self._fleet.workers() if w.problem]
        return "no worker can play. " + ("; ".join(problems[:3]) or "Start one with `dask worker`.")


def _zipped(bot: BotSpec) -> bytes:
    with tempfile.TemporaryDirectory(prefix="durak-bots-") as scratch:
        return zip_of(bot.folder, files_of(bot), Path(scratch, "bot.zip")).read_bytes()
