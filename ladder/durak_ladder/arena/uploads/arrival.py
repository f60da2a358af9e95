"""Holds an upload that is still arriving to a minimum speed."""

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
    """An upload whose bytes are still arriving.

    It has some seconds of patience, which waiting uses up and each byte earns back. Time that the
    server itself loses costs the upload nothing.
    """

    def __init__(
        self, user: User, size: int, folder: Path, connection: ClientConnection, is_entry: bool
    ) -> None:
        self.user, self.size, self.folder, self.connection = user, size, folder, connection
        self.is_entry = is_entry
        """This is False for a bot that comes only for a challenge."""
        self.refusal: ArenaError | None = None
        """Setting this error ends the upload with it."""
        self.started = self.heard = monotonic()
        self._patience = float(STALL_SECONDS)

    def progress(self, size: int) -> None:
        """Credits the upload with `size` bytes that have arrived."""
        self._patience = min(self._patience + size / BYTES_A_SECOND, STALL_SECONDS)

    async def wait_for(self, piece: Awaitable[T]) -> T:
        """Returns the next piece of the upload, or raises if the sender is too slow."""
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
