"""What all kinds of seat have in common."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from durak_referee.result import BotReport
from durak_referee.seats.arbiter import Arbiter
from durak_referee.seats.link import SeatLink


class SeatKind(ABC):
    """One player of a leg. Each deal's seating says where at the table it sits."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.report = BotReport()
        """Over all the legs that it has played."""

    @abstractmethod
    async def keep(self, link: SeatLink, arbiter: Arbiter) -> None:
        """Has the player's turns answered, until the arbiter is done."""


async def first_of(futures: Iterable[asyncio.Future[Any]], timeout: float | None = None) -> None:
    await asyncio.wait(futures, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
