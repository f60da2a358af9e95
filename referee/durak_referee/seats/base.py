"""The base class of all kinds of seat."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from durak_referee.result import BotReport
from durak_referee.seats.timing import SeatState, TimedDealer


class Seat(ABC):
    """One player of a leg. Each deal's seating says where at the table that player sits."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.report = BotReport()
        """The report covers all the legs that this seat has played."""

    @abstractmethod
    async def serve(self, state: SeatState, dealer: TimedDealer) -> None:
        """Gets the player's turns answered, until the dealer is done."""


async def first_of(futures: Iterable[asyncio.Future[Any]], timeout: float | None = None) -> None:
    await asyncio.wait(futures, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
