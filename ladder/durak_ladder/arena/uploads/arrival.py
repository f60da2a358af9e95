"""An upload on its way in, and the pace that it must keep."""

import asyncio
from collections.abc import Awaitable
from pathlib import Path
from time import monotonic
from typing import TypeVar

from durak_ladder.connections import ClientConnection
from durak_ladder.errors import StalledError
from durak_ladder.store.people.users import User
from durak_referee.errors import ArenaError

STALL_SECONDS = 10
BYTES_A_SECOND = 1000
LONGEST_SECONDS = 3600
_CHECK_SECONDS = 0.25

T = TypeVar("T")


class Arrival:
    """Waiting uses up its patience, and bytes earn it back. The server's own delays are free."""

    def __init__(self, user: User, size: int, folder: Path, link: ClientConnection) -> None:
        self.user, self.size, self.folder, self.link = user, size, folder, link
        self.refusal: ArenaError | None = None
        """Set this to end it."""
        self.started = self.heard = monotonic()
        self._patience = float(STALL_SECONDS)

    def progress(self, size: int) -> None:
        self._patience = min(self._patience + size / BYTES_A_SECOND, STALL_SECONDS)

    async def wait_for(self, piece: Awaitable[T]) -> T:
        coming = asyncio.ensure_future(piece)
        try:
            while not coming.done():
                self._check()
                before = monotonic()
                await asyncio.wait([coming], timeout=_CHECK_SECONDS)
                self._patience -= min(monotonic() - before, 2 * _CHECK_SECONDS)
            self.heard = monotonic()
            return coming.result()
        finally:
            coming.cancel()

    def _check(self) -> None:
        if self.refusal:
            raise self.refusal
        if self._patience <= 0:
            raise StalledError(
                f"the upload stalled for {STALL_SECONDS} s, or came at under "
                f"{BYTES_A_SECOND:,} bytes a second: check your connection, and submit it again"
            )
        if monotonic() - self.started > LONGEST_SECONDS:
            raise StalledError(
                f"the upload took over {LONGEST_SECONDS // 60} min: "
                "make the bot smaller, or use a faster connection"
            )
