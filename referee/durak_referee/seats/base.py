"""What all kinds of seat share: their base class, their state, and the dealer that times them."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from durak_referee.play.dealer import Answer, Dealer
from durak_referee.play.messages import GameOver, Turn
from durak_referee.play.player import Player
from durak_referee.result import BotReport, Fault
from durak_referee.running.clock import Clock
from durak_referee.running.process import BotProcess
from durak_referee.spec import PlaySettings

T = TypeVar("T")

TICK = 0.05
# The clocks are read every tick, so a longer gap means that the referee itself was held up.
LONGEST_CHARGE = 4 * TICK


class SeatState:
    """The state of one seat during a leg: its player, and its bot's stream, process and clock."""

    def __init__(self, report: BotReport) -> None:
        self.player = Player()
        self.report = report
        self.clock: Clock | None = None
        self.process: BotProcess | None = None
        self.expect_stream()

    def expect_stream(self) -> None:
        """Gets ready for the next of the bot's processes."""
        loop = asyncio.get_running_loop()
        self.connected: asyncio.Future[None] = loop.create_future()
        self.ended: asyncio.Future[Fault | None] = loop.create_future()
        self.wake_up = asyncio.Event()
        """This is set when there may be something to send."""
        self.leaving = False
        self.thinking = 0.0
        """The seconds for which the bot has owed answers since its last reply."""

    def end_stream(self, fault: Fault | None) -> None:
        if not self.ended.done():
            self.ended.set_result(fault)

    def dismiss(self) -> None:
        """Ends the stream in good order, once the bot has heard how its games ended."""
        self.leaving = True
        self.wake_up.set()

    @property
    def is_away(self) -> bool:
        """Whether the bot's process is starting, or has failed and will be started again."""
        return not self.player.given_up and (self.ended.done() or not self.connected.done())

    def explain(self, fault: Fault) -> Fault:
        return self.process.explain(fault) if self.process else fault

    def check(self) -> None:
        """Ends the stream if the bot is out of time or past a limit."""
        fault = self.process.read_meter(self.clock) if self.process else None
        # CPU time that runs out off the bot's turn is judged at its next, as a rival may be at
        # fault.
        if fault := fault or (self.clock.fault() if self.clock and self.player.owed else None):
            self.end_stream(fault)

    def excuse_wait(self) -> None:
        """Gives back the time since the bot's last answer, unless it owes one."""
        if self.clock and not self.player.owed:
            self.check()
            self.clock.rewind()

    def waited(self, seconds: float) -> None:
        if self.player.owed:
            self.thinking += seconds
            if self.clock:
                self.clock.run(seconds)
        if self.player.owed or self.is_away:
            self.report.awaited_seconds += seconds

    def answered(self, turns: int) -> None:
        if turns:
            self.report.think_time.record(self.thinking, turns)
            self.thinking = 0.0
            if self.clock:
                self.clock.answered(turns)


class TimedDealer:
    """Wraps a `Dealer` to keep the bots' clocks, and to wake each seat that has news.

    The clocks run only between its calls, so the referee's own work costs no bot any time.
    """

    def __init__(self, dealer: Dealer, states: Sequence[SeatState], settings: PlaySettings) -> None:
        self.states, self.settings = states, settings
        self._dealer = dealer
        loop = asyncio.get_running_loop()
        self.done: asyncio.Future[None] = loop.create_future()
        self._now = loop.time  # A worker's loop time stands still during a pause.
        self._idle_since = self._now()

    def news_for(
        self, state: SeatState, pack: Callable[[Iterable[Turn], list[GameOver]], T]
    ) -> T | None:
        """Returns what the bot is to be told now, if anything. Its clock stops during `pack`."""
        player = state.player
        # A message costs as much as dozens of turns, so turns gather while the bot is still busy.
        if len(player.waiting) < player.owed and not state.leaving:
            return None
        self._run_clocks()
        turns = None if state.leaving else self._dealer.turns_for(player)
        games_over = player.take_games_over()
        news = pack(turns or [], games_over) if turns or games_over else None
        self._idle_since = self._now()
        return news

    def on_hello(self, state: SeatState) -> None:
        self._excuse_waits_for(state)
        self._dealer.carry_on()
        self._spread_news()

    def on_reply(self, state: SeatState, answers: Iterable[Answer]) -> None:
        self._run_clocks()
        if state.clock and state.clock.fault():
            state.check()
        if state.ended.done():
            return
        owed = state.player.owed
        if fault := self._dealer.take_answers(state.player, answers):
            state.end_stream(fault)
        state.answered(owed - state.player.owed)
        self._spread_news()

    def drop(self, state: SeatState, fault: Fault) -> None:
        """Charges a bot for the failure of its process."""
        self._run_clocks()
        self._excuse_waits_for(state)
        self._dealer.drop(state.player, fault, state.connected.done())
        self._spread_news()

    def stop(self) -> None:
        self._dealer.stop()
        self._spread_news()

    async def keep_time(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            self._run_clocks()
            for state in self.states:
                state.check()
                if state.is_away:
                    self._excuse_waits_for(state)
            self._idle_since = self._now()

    def _spread_news(self) -> None:
        for state in self.states:
            if state.player.has_news:
                state.wake_up.set()
        if self._dealer.is_done and not self.done.done():
            self.done.set_result(None)
        self._idle_since = self._now()

    def _run_clocks(self) -> None:
        since, self._idle_since = self._idle_since, self._now()
        for state in self.states:
            state.waited(min(self._idle_since - since, LONGEST_CHARGE))

    def _excuse_waits_for(self, absent: SeatState) -> None:
        for state in self.states:
            if state is not absent:
                state.excuse_wait()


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
