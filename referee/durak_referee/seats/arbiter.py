"""Stands between the dealer and the seats: keeps the clocks, and wakes whoever has news.

What all kinds of seat have in common.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from durak_referee.play.dealer import Answer, Dealer
from durak_referee.play.news import GameOver, Turn
from durak_referee.result import BotReport, Fault
from durak_referee.seats.link import SeatLink
from durak_referee.spec import Terms

T = TypeVar("T")

TICK = 0.05
# The arbiter wakes every tick, so a longer gap means that the referee itself was held up.
LONGEST_CHARGE = 4 * TICK


class Arbiter:
    """Clocks run only between its calls: the referee's own work costs no bot anything."""

    def __init__(self, dealer: Dealer, links: Sequence[SeatLink], terms: Terms) -> None:
        self.links, self.terms = links, terms
        self._dealer = dealer
        loop = asyncio.get_running_loop()
        self.done: asyncio.Future[None] = loop.create_future()
        self._now = loop.time  # a worker's loop stands still during a pause
        self._idle_since = self._now()

    def news_for(
        self, link: SeatLink, pack: Callable[[Iterable[Turn], list[GameOver]], T]
    ) -> T | None:
        """What it is to be told now, if anything. Its clock does not pay for `pack`."""
        player = link.player
        # A message costs as much as dozens of turns, so a busy bot gets no small batches.
        if len(player.waiting) < player.owed and not link.leaving:
            return None
        self._run_clocks()
        turns = None if link.leaving else self._dealer.turns_for(player)
        games_over = player.take_games_over()
        news = pack(turns or [], games_over) if turns or games_over else None
        self._idle_since = self._now()
        return news

    def on_hello(self, link: SeatLink) -> None:
        self._excuse_waits_for(link)
        self._dealer.carry_on()
        self._spread_news()

    def on_reply(self, link: SeatLink, answers: Iterable[Answer]) -> None:
        self._run_clocks()
        if link.clock and link.clock.fault():
            link.check()
        if link.ended.done():
            return
        owed = link.player.owed
        if fault := self._dealer.take_answers(link.player, answers):
            link.end_stream(fault)
        link.answered(owed - link.player.owed)
        self._spread_news()

    def drop(self, link: SeatLink, fault: Fault) -> None:
        """The bot's process has failed."""
        self._run_clocks()
        self._excuse_waits_for(link)
        self._dealer.drop(link.player, fault, link.connected.done())
        self._spread_news()

    def stop(self) -> None:
        self._dealer.stop()
        self._spread_news()

    async def keep_time(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            self._run_clocks()
            for link in self.links:
                link.check()
                if link.is_away:
                    self._excuse_waits_for(link)
            self._idle_since = self._now()

    def _spread_news(self) -> None:
        for link in self.links:
            if link.player.has_news:
                link.wake_up.set()
        if self._dealer.is_done and not self.done.done():
            self.done.set_result(None)
        self._idle_since = self._now()

    def _run_clocks(self) -> None:
        since, self._idle_since = self._idle_since, self._now()
        for link in self.links:
            link.waited(min(self._idle_since - since, LONGEST_CHARGE))

    def _excuse_waits_for(self, absent: SeatLink) -> None:
        for link in self.links:
            if link is not absent:
                link.excuse_wait()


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
