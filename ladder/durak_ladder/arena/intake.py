"""Takes in uploads."""

import logging
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.settings import Settings
from durak_ladder.store import users, versions
from durak_ladder.store.database import host_errors
from durak_ladder.store.files import flush_tree
from durak_ladder.store.names import checked_name
from durak_ladder.store.users import User
from durak_ladder.store.versions import Quota, Row, Upload, label_of
from durak_referee.archives import MAX_PACKED, TOO_LARGE_PACKED
from durak_referee.errors import ArenaError, BotError, HostError, LimitError
from durak_referee.packing import digest_of, stage

UPLOADS_AT_ONCE = 4
"""For each user, so that nobody can hold all of the server's threads."""

log = logging.getLogger("ladder")


class Intake:
    def __init__(self, ladder: Ladder, settings: Settings) -> None:
        self.sandbox_problem: str | None = None
        self._ladder, self._settings = ladder, settings
        self._uploading: list[User] = []
        self._lock, self._unpacking = Lock(), Lock()

    @contextmanager
    def admitting(self, user: User, size: int) -> Iterator[None]:
        """Refuses what it can before any bytes are read. Hold it for the whole upload."""
        if self.sandbox_problem:
            raise HostError(
                "this ladder takes no uploads, as its sandbox does not work: "
                "the organiser can run `durak doctor`"
            )
        if size > MAX_PACKED:
            raise BotError(TOO_LARGE_PACKED)
        with self._lock:
            if self._uploading.count(user) >= UPLOADS_AT_ONCE:
                raise LimitError(f"the limit is {UPLOADS_AT_ONCE} uploads at once: wait for one")
            self._uploading.append(user)
        try:
            with self._ladder.store.write() as db:
                self._ladder.files.require_free(self._settings.keep_free_mb + 2 * size // 10**6)
                users.count_upload(db, user, self._settings.uploads_per_hour)
            yield
        except ArenaError as error:
            log.info("An upload by %s was refused: %s", user.name, error)
            raise
        finally:
            with self._lock:
                self._uploading.remove(user)

    def accept(
        self, user: User, file_name: str, name: str, chunks: Iterable[bytes]
    ) -> tuple[Row, bool]:
        """Returns, once all is on disk, the version and whether the bot had these files before."""
        ladder, settings = self._ladder, self._settings
        name = name and checked_name(name)
        with host_errors(), tempfile.TemporaryDirectory(dir=ladder.files.incoming) as scratch:
            received = Path(scratch, "upload")
            with received.open("wb") as file:
                for chunk in chunks:
                    if file.write(chunk) and file.tell() > MAX_PACKED:
                        raise BotError(TOO_LARGE_PACKED)
            if not received.stat().st_size:
                raise BotError("the upload is empty: submit the bot's file, folder or archive")
            with self._unpacking:  # one at a time bounds the memory and the room that it takes
                bot = stage(received, file_name, Path(scratch, "files"))
                ladder.files.require_free(settings.keep_free_mb)
            size = flush_tree(Path(bot.folder))
            upload = Upload(name or checked_name(bot.name), digest_of(bot), bot.run, size)
            with ladder.changing() as db:
                quota = Quota(settings.bots_per_owner, settings.storage_per_owner_mb)
                version, known = versions.add_version(db, user, upload, quota)
                ladder.files.keep(Path(bot.folder), upload.digest)
        log.info("%s submitted %s%s", user.name, label_of(version), " again" * known)
        return version, known
