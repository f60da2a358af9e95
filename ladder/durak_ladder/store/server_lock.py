"""Keeps a second server off a PostgreSQL database."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread

import sqlalchemy as sa

from durak_ladder.store.postgres import SERVER_LOCK
from durak_referee.errors import HostError

CHECK_SECONDS = 1.0
# So that the database frees the lock of a server whose host has vanished.
_KEEPALIVES = (
    "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; "
    "SET tcp_keepalives_count = 3; SET tcp_user_timeout = 30000"
)


class ServerLock:
    """An advisory lock. It ends with its connection, so it is taken again after a restart."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._holder: sa.Connection | None = None
        self._mutex, self._released = Lock(), Event()

    @contextmanager
    def held(self) -> Iterator[None]:
        self.confirm()
        watcher = Thread(target=self._watch, name="server-lock", daemon=True)
        watcher.start()
        try:
            yield
        finally:
            self._released.set()
            watcher.join()
            with self._mutex:
                self._drop()

    def confirm(self) -> None:
        """Returns only if this server has the lock now."""
        with self._mutex:
            if self._holder:
                with suppress(sa.exc.DBAPIError):
                    self._holder.exec_driver_sql("SELECT 1")
                    return
                self._drop()
            try:
                self._take()
            except BaseException:
                self._drop()
                raise

    def _take(self) -> None:
        self._holder = db = self._engine.connect()
        db.execution_options(isolation_level="AUTOCOMMIT")
        db.exec_driver_sql(_KEEPALIVES)
        if not db.scalar(sa.select(sa.func.pg_try_advisory_lock(SERVER_LOCK))):
            raise HostError("another server is running on this database: stop one of them")

    def _drop(self) -> None:
        if self._holder:
            self._holder.invalidate()  # in the pool, it would keep the lock
            self._holder.close()
            self._holder = None

    def _watch(self) -> None:
        while not self._released.wait(CHECK_SECONDS):
            with suppress(HostError, sa.exc.SQLAlchemyError):  # the next write reports it
                self.confirm()
