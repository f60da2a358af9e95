"""Follows the scheduler and its workers, and knows which of them have room for a match."""

import logging
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Condition, Event, Lock, Thread
from time import monotonic
from typing import Any

from distributed import Client
from distributed.comm.addressing import get_address_host

from durak_ladder.executors.cluster import tasks
from durak_referee.running.host import Platform
from durak_referee.spec import Sandbox

LOOK_SECONDS = 0.5
ANSWER_SECONDS = 10
SURVEY_AGAIN_SECONDS = 60

log = logging.getLogger("ladder")


@dataclass(eq=False)
class Worker:
    client: Any
    address: str
    threads: int
    survey: Any  # It holds the future of `tasks.survey`, until that is done.
    cores: int = 0
    platform: Platform | None = None
    problem: str | None = None
    surveyed_at: float = 0.0
    matches: int = 0
    spare_matches: int = 0
    gone: bool = False
    shipping: Any = field(default_factory=Lock)

    @property
    def host(self) -> str:
        return str(get_address_host(self.address))

    @property
    def is_fit(self) -> bool:
        return self.survey is None and self.problem is None


class Fleet:
    def __init__(self, address: str, sandbox: Sandbox | None) -> None:
        # Dask logs each lost connection with tracebacks, where a line of ours says enough.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self.changed = Condition()
        self.trouble: str | None = "it has not answered yet"  # It says why the scheduler is away.
        self.looked = False
        self._address, self._sandbox = address, sandbox
        self._workers: dict[str, Worker] = {}
        self._client: Any = None
        self._closed = Event()
        self._thread = Thread(target=self._follow, name="fleet", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(2 * ANSWER_SECONDS)

    def workers(self) -> list[Worker]:
        with self.changed:
            return list(self._workers.values())

    def room(self) -> Counter[str]:
        """Returns how many matches each host may run: no more than it has threads, or cores.

        A host is known by its workers' address. Only this process counts its matches, so two
        `durak` commands on one cluster would each fill every core.
        """
        threads: Counter[str] = Counter()
        cores: Counter[str] = Counter()
        for worker in self.workers():
            if worker.is_fit:
                threads[worker.host] += worker.threads
                cores[worker.host] = max(cores[worker.host], worker.cores)
        return threads & cores

    def reserve(self, spare: bool) -> Worker | None:
        """Returns a worker on the least crowded host, if it has room. A spare match needs none."""
        with self.changed:
            room = self.room()
            for worker in self._workers.values():
                room[worker.host] -= worker.matches + spare * worker.spare_matches
            free = [w for w in self.workers() if w.is_fit and (spare or w.matches < w.threads)]
            best = max(free, key=lambda w: (room[w.host], -w.matches), default=None)
            if best is None or (room[best.host] <= 0 and not spare):
                return None
            best.matches += not spare
            best.spare_matches += spare
            return best

    def release(self, worker: Worker, spare: bool, failed: bool) -> None:
        with self.changed:
            worker.matches -= not spare
            worker.spare_matches -= spare
            if failed and worker.is_fit:  # It gets no matches until a new survey, which is due now.
                worker.problem, worker.surveyed_at = "a match failed on it", -SURVEY_AGAIN_SECONDS
            self.changed.notify_all()

    def _follow(self) -> None:
        while not self._closed.is_set():
            try:
                self._look()
            except Exception as error:  # Dask has many ways to say that a peer has gone.
                trouble = str(error) or type(error).__name__
                if not self.trouble or not self.looked:
                    log.warning("The Dask scheduler at %s is away: %s", self._address, trouble)
                self.trouble = trouble
                self._disconnect()
            with self.changed:
                self.looked = True
                self.changed.notify_all()
            surveying = any(worker.survey for worker in self.workers())
            self._closed.wait(0.05 if surveying else LOOK_SECONDS)
        self._disconnect()

    def _disconnect(self) -> None:
        self._keep_only({})
        with suppress(Exception):
            self._client.close(timeout=2)
        self._client = None

    def _look(self) -> None:
        if self._client is None:
            # A client whose constructor fails must be closed too. Left to its destructor, it
            # would hold up the command's exit, and then print a traceback.
            self._client = Client.__new__(Client)
            self._client.__init__(self._address, timeout=3, set_as_default=False)
        if self._client.status != "running":
            raise ConnectionError("the connection was lost")
        present = self._client.nthreads(callback_timeout=ANSWER_SECONDS)
        if self.trouble:
            log.info("Connected to the Dask scheduler at %s", self._address)
        self.trouble = None
        self._keep_only(present)
        for address, threads in present.items():
            if address not in self._workers:
                joined = Worker(self._client, address, threads, self._survey(address))
                with self.changed:
                    self._workers[address] = joined
            worker = self._workers[address]
            if worker.survey is None:
                if worker.problem and monotonic() - worker.surveyed_at > SURVEY_AGAIN_SECONDS:
                    worker.survey = self._survey(address)
            elif worker.survey.done():
                self._read_survey(worker)

    def _keep_only(self, present: dict[str, int]) -> None:
        with self.changed:
            for address in self._workers.keys() - present.keys():
                self._workers.pop(address).gone = True
                if not self._closed.is_set():
                    log.info("Worker %s has left", address)

    def _survey(self, address: str) -> Any:
        return self._client.submit(tasks.survey, self._sandbox, workers=[address], pure=False)

    def _read_survey(self, worker: Worker) -> None:
        try:
            found = worker.survey.result(timeout=ANSWER_SECONDS)
            arena, worker.cores, problem, worker.platform = found
            if arena != tasks.arena_version():
                problem = f"it runs arena {arena}, and this is {tasks.arena_version()}"
        except Exception as error:
            problem = f"it cannot run the arena ({error!r}): install this version there"
        if problem is None:
            log.info("Worker %s is ready, with %d cores", worker.address, worker.cores)
        elif problem != worker.problem:
            log.warning("Worker %s gets no matches, because %s", worker.address, problem)
        worker.problem, worker.surveyed_at, worker.survey = problem, monotonic(), None
