"""Takes in uploads. Its coroutines all run on the server's one event loop."""

import asyncio
import logging
import secrets
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from anyio import CapacityLimiter, to_thread

from durak_ladder.arena import notices
from durak_ladder.arena.arrival import Arrival
from durak_ladder.arena.ladder import Ladder
from durak_ladder.errors import LimitError, UnavailableError
from durak_ladder.settings import Settings
from durak_ladder.store import users, versions
from durak_ladder.store.database import host_errors
from durak_ladder.store.files import flush_tree
from durak_ladder.store.names import checked_name
from durak_ladder.store.upload_names import Naming, name_for
from durak_ladder.store.users import User
from durak_ladder.store.versions import BotVersion, Quota, Upload, label_of
from durak_referee.bots.archives import MAX_PACKED, TOO_LARGE_PACKED
from durak_referee.bots.packing import digest_of, stage
from durak_referee.errors import ArenaError, BotError

UPLOADS_AT_ONCE = 4
"""For each user."""
SMALL_UPLOAD = 20 * 10**6

T = TypeVar("T")
log = logging.getLogger("ladder")
visitors_log = logging.getLogger("ladder.visitors")


class Receipt(NamedTuple):
    version: BotVersion
    known: bool
    """The bot had these files before."""
    notice: str


class Intake:
    def __init__(self, ladder: Ladder, settings: Settings) -> None:
        self.sandbox_problem: str | None = None
        self._ladder, self._settings = ladder, settings
        self._arrivals: set[Arrival] = set()
        self._checking, self._writing = CapacityLimiter(2), CapacityLimiter(4)
        # Unpacking few at once bounds the memory and the room that it takes. Small uploads have a
        # lane of their own, and as a small archive can hold much, each user has one turn in it.
        self._small, self._large = CapacityLimiter(3), CapacityLimiter(1)
        self._turns: dict[tuple[int, CapacityLimiter], asyncio.Lock] = defaultdict(asyncio.Lock)

    @asynccontextmanager
    async def admitting(self, user: User, size: int) -> AsyncIterator[Arrival]:
        """Refuses what it can before any bytes are read. Hold it for the whole upload."""
        if self.sandbox_problem:
            broken = "this ladder takes no uploads, as its sandbox does not work"
            raise UnavailableError(
                f"{broken}: the organiser can run `durak doctor`",
                on_site=f"{broken}: tell the organiser, and try again later",
            )
        if size > MAX_PACKED:
            raise BotError(TOO_LARGE_PACKED)
        arrival = Arrival(user, size, self._ladder.files.incoming / secrets.token_hex(16))
        try:
            with host_errors():
                self._ladder.files.require_free(self._settings.keep_free_mb + 2 * size // 10**6)
            self._make_room(user)
            self._arrivals.add(arrival)
            await to_thread.run_sync(self._check_quota, arrival, limiter=self._checking)
            yield arrival
        except ArenaError as error:
            visitors_log.info("An upload by %s was refused: %s", user.name, error)
            raise
        finally:
            self._arrivals.discard(arrival)
            with suppress(OSError):
                arrival.file.unlink()

    async def write(self, arrival: Arrival, chunk: bytes) -> None:
        def append() -> None:
            # Uploads that are under way together must not fill the disk either.
            with host_errors(), arrival.file.open("ab") as file:
                self._ladder.files.require_free(self._settings.keep_free_mb + arrival.size // 10**6)
                file.write(chunk)

        arrival.written += len(chunk)
        if arrival.written > MAX_PACKED:
            raise BotError(TOO_LARGE_PACKED)
        await _to_the_end(append, self._writing)

    async def accept(
        self,
        arrival: Arrival,
        file_name: str,
        name: str,
        length: int,
        naming: Naming = Naming.DEFAULT,
    ) -> Receipt:
        """Returns once all is on disk. Without a `name`, the files give one."""
        if arrival.refusal:
            raise arrival.refusal
        arrival.is_whole = True
        await to_thread.run_sync(self._count, arrival, limiter=self._checking)
        name = name and checked_name(name)
        if arrival.written != length:  # a client that is cut off must not leave half a version
            raise ArenaError("the upload is not as long as its header says: submit it again")
        if not length:
            raise BotError("the file is empty: save the bot in it, and send it again")
        lane = self._small if length <= SMALL_UPLOAD else self._large
        async with self._turns[arrival.user.id, lane]:
            return await _to_the_end(lambda: self._store(arrival, file_name, name, naming), lane)

    def _make_room(self, user: User) -> None:
        theirs = [arrival for arrival in self._arrivals if arrival.user.id == user.id]
        if len(theirs) < UPLOADS_AT_ONCE:
            return
        limit = f"the limit is {UPLOADS_AT_ONCE} uploads at once"
        coming = [arrival for arrival in theirs if not arrival.is_whole]
        if not coming:
            raise LimitError(f"{limit}: wait for one")
        idlest = min(coming, key=lambda arrival: arrival.heard)
        idlest.refusal = LimitError(f"{limit}, and a newer one took its place: submit it again")
        self._arrivals.remove(idlest)

    def _check_quota(self, arrival: Arrival) -> None:
        """Counts nothing yet, so that uploads which never arrive cannot use up the hour's."""
        if arrival.refusal:
            raise arrival.refusal
        self._ladder.require_open(arrival.user, "an upload", arrival.arrived)
        with self._ladder.store.write() as db:
            users.count_upload(db, arrival.user, self._settings.uploads_per_hour)
            db.rollback()

    def _count(self, arrival: Arrival) -> None:
        self._ladder.require_open(arrival.user, "an upload that began in time", arrival.arrived)
        with self._ladder.store.write() as db:
            users.count_upload(db, arrival.user, self._settings.uploads_per_hour)

    def _store(self, arrival: Arrival, file_name: str, name: str, naming: Naming) -> Receipt:
        ladder, settings, user = self._ladder, self._settings, arrival.user
        with host_errors(), tempfile.TemporaryDirectory(dir=ladder.files.incoming) as scratch:
            bot = stage(arrival.file, file_name, Path(scratch, "files"))
            ladder.files.require_free(settings.keep_free_mb)
            size = flush_tree(Path(bot.folder))
            wanted, digest = name or checked_name(bot.name), digest_of(bot)
            with ladder.changing() as db:
                name = name_for(db, user, wanted, naming, digest)
                upload = Upload(name, digest, bot.run, size, arrival.arrived, bot.line_tables)
                replaced = notices.playing_label(db, name)
                quota = Quota(settings.bots_per_owner, settings.storage_per_owner_mb)
                version, known = versions.add_version(db, user, upload, quota)
                ladder.files.keep(Path(bot.folder), digest)
                taken = wanted if name != wanted and version.number == 1 else ""
                notice = notices.after_upload(db, version, replaced, taken)
        log.info("%s submitted %s%s", user.name, label_of(version), " again" * known)
        return Receipt(version, known, notice)


async def _to_the_end(work: Callable[[], T], threads: CapacityLimiter) -> T:
    """A thread cannot be cancelled, so its upload keeps its file and its place until it is done."""
    job = asyncio.create_task(to_thread.run_sync(work, limiter=threads))
    try:
        return await asyncio.shield(job)
    except asyncio.CancelledError:
        with suppress(ArenaError):
            await job
        raise
