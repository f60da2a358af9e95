"""Holds the functions that run on a Dask worker, and its cache of the bots' files."""

import logging
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from threading import Event, Lock
from typing import Any, NamedTuple

import distributed

from durak_ladder.executors.cores import cores
from durak_ladder.executors.this_machine import LocalExecutor
from durak_referee import compiled
from durak_referee.bots.archives import unpack
from durak_referee.bots.packing import tidy
from durak_referee.errors import HostError
from durak_referee.match import play_match
from durak_referee.result import MatchResult
from durak_referee.running.host import Platform, this_platform
from durak_referee.spec import MatchSpec, Sandbox

CACHE_MB = 5000
_PLAYING_CODE = ("durak_rules", "durak_referee", "durak_protocol", "durak_client")

log = logging.getLogger("distributed.worker")
_making_cache = Lock()


class BotCache:
    """Keeps bots' files by digest. When full, it drops those idle longest, but none in use."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self.root, self._most_bytes = folder, most_bytes
        self._sizes: dict[str, int] = {}  # The least recently used comes first.
        self._in_use: Counter[str] = Counter()
        self._lock = Lock()
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(0o700, parents=True)

    @contextmanager
    def holding(self, digests: Collection[str]) -> Iterator[set[str]]:
        """Keeps these bots from being dropped, and yields those that are missing."""
        with self._lock:
            self._in_use.update(digests)
            for digest in self._sizes.keys() & digests:
                self._sizes[digest] = self._sizes.pop(digest)
            missing = set(digests) - self._sizes.keys()
        try:
            yield missing
        finally:
            with self._lock:
                self._in_use.subtract(digests)

    def add(self, digest: str, packed: bytes, program: str) -> None:
        with tempfile.TemporaryDirectory(dir=self.root) as scratch:
            archive, folder = Path(scratch, "bot.zip"), Path(scratch, "files")
            archive.write_bytes(packed)
            folder.mkdir()
            unpack(archive, folder)
            tidy(folder, program)
            size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
            with self._lock:
                if digest not in self._sizes:
                    self._make_room(size)
                    folder.rename(self.root / digest)
                    self._sizes[digest] = size

    def _make_room(self, size: int) -> None:
        for digest in [digest for digest in self._sizes if not self._in_use[digest]]:
            if sum(self._sizes.values()) + size > self._most_bytes:
                del self._sizes[digest]
                shutil.rmtree(self.root / digest)


class Survey(NamedTuple):
    arena: str
    cores: int
    sandbox_problem: str | None
    platform: Platform


@cache
def arena_version() -> str:
    """Returns the version with a hash of the playing code, as two commits may share a number.

    The same sources give the same games, compiled or not, so only stale binaries make a difference.
    """
    code = {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for package in map(compiled.folder_of, _PLAYING_CODE)
        for pattern in ("*.py", "*.pxd")
        for path in package.rglob(pattern)
    }
    stale = f" with stale binaries ({compiled.stamp()[:10]})" if compiled.is_stale() else ""
    release = version("durak-arena").partition("+")[0]  # A website's download has a suffix.
    return f"{release}+{compiled.digest(code)[:10]}{stale}"


def survey(sandbox: Sandbox | None) -> Survey:
    problem = LocalExecutor.sandbox_problem(sandbox) if sandbox else None
    return Survey(arena_version(), cores(), problem, this_platform())


def play(arena: str, spec: MatchSpec, digests: Sequence[str | None]) -> MatchResult | None:
    """Plays a match, or returns None if the worker must first be sent some of the bots' files."""
    if arena != arena_version():
        raise HostError(f"a worker runs arena {arena_version()}, not {arena}")
    cached = _cache()
    with cached.holding([digest for digest in digests if digest]) as absent:
        if absent:
            return None

        def hiding(sandbox: Sandbox | None) -> Sandbox | None:
            return sandbox and replace(sandbox, hidden=(str(cached.root),))

        bots = tuple(
            replace(bot, folder=str(cached.root / digest), sandbox=hiding(bot.sandbox))
            if digest
            else bot
            for bot, digest in zip(spec.bots, digests, strict=True)
        )
        here = replace(spec, bots=bots, sandbox=hiding(spec.sandbox))
        distributed.secede()  # The fleet counts the slots, and a spare match must not queue here.
        return play_match(here, stop=_Abandoned(distributed.get_worker()))


def missing(digests: Sequence[str]) -> set[str]:
    with _cache().holding(digests) as absent:
        return absent


def receive(needed: Sequence[str], zips: Mapping[str, tuple[bytes, str]]) -> None:
    """Takes each bot's zip and program, without dropping the others that the match needs."""
    with _cache().holding(needed), _reporting():
        for digest, (packed, program) in zips.items():
            _cache().add(digest, packed, program)
            log.info("Received the files of bot %s", digest)


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HostError(f"a worker cannot keep a bot's files: {error}") from None


def _cache() -> BotCache:
    with _making_cache, _reporting():
        return _cache_in(distributed.get_worker().local_directory)


@cache
def _cache_in(folder: str) -> BotCache:
    megabytes = os.environ.get("DURAK_CACHE_MB", str(CACHE_MB))
    if not megabytes.isdecimal():
        raise HostError(f"on a worker, DURAK_CACHE_MB must be a whole number, not {megabytes!r}")
    return BotCache(Path(folder, "durak-bots"), int(megabytes) * 10**6)


class _Abandoned(Event):
    """Counts as set once nobody waits for this task, which Dask itself cannot interrupt."""

    def __init__(self, worker: Any) -> None:
        super().__init__()
        self._worker, self._key = worker, worker.get_current_task()

    def is_set(self) -> bool:
        task = self._worker.state.tasks.get(self._key)
        closing = self._worker.status.name in ("closing", "closed", "failed")
        return closing or task is None or task.state == "cancelled"
