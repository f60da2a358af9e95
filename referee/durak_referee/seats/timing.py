"""The state of each seat during a leg, and the dealer that keeps the seats' clocks."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from durak_referee.play.dealer import Answer, Dealer
from durak_referee.play.messages import GameOver, Turn
from durak_referee.play.player import Player
from durak_referee.result import BotReport, Fault
from durak_referee.running.clock import UNTIMED_BUDGET_MS, Clock, budget_ms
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
        self.wake: Callable[[], None] = self.wake_up.set
        """This is called when there may be something to send."""
        self.exchange: Any = None
        """The `Exchange` of a process that speaks lines."""
        self.leaving = False
        self.held = 0
        self.told_at = 0.0
        self.thinking = 0.0
        """The seconds for which the bot has owed answers since its last reply."""

    def end_stream(self, fault: Fault | None) -> None:
        if not self.ended.done():
            self.ended.set_result(fault)

    def dismiss(self) -> None:
        """Ends the stream in good order, once the bot has heard how its games ended."""
        self.leaving = True
        self.wake()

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
        if turns > 0:
            self.report.think_time.record(self.thinking, turns)
            self.thinking = 0.0
            if self.clock:
                self.clock.answered(turns)


class TimedDealer:
    """Wraps a `Dealer` to keep the bots' clocks, and to wake each seat that has news.

    The clocks run only between its calls, so the referee's own work costs no bot any time.
    """

    def __init__(self, dealer: Dealer, states: Sequence[SeatState], settings: PlaySettings) -> None:
        self.states, self.settings = list(states), settings
        self._dealer = dealer
        loop = asyncio.get_running_loop()
        self.done: asyncio.Future[None] = loop.create_future()
        self._loop = loop  # A worker's loop time stands still during a pause.
        self._idle_since = self._loop.time()

    def news_for(
        self, state: SeatState, pack: Callable[[Iterable[Turn], list[GameOver], int, int], T]
    ) -> T | None:
        """Returns what the bot is to be told now, if anything.

        `pack` gets the turns, the endings, and the clock and budget in ms. No clock runs meanwhile.
        """
        player = state.player
        if not state.leaving and self._is_worth_waiting(state):
            return None
        self._run_clocks()
        turns = None if state.leaving else self._dealer.turns_for(player)
        games_over = player.take_games_over()
        left, budget = 0, UNTIMED_BUDGET_MS
        if control := self.settings.time_control:
            # The first turns can leave before the clock has started.
            left = state.clock.left_ms if state.clock else control.bank_ms
            budget = budget_ms(control, left)
        news = pack(turns or [], games_over, left, budget) if turns or games_over else None
        self._idle_since = state.told_at = self._loop.time()
        return news

    def on_hello(self, state: SeatState) -> None:
        self._excuse_waits_for(state)
        self._dealer.carry_on()
        self._spread_news()

    def on_reply(self, state: SeatState, answers: Iterable[Answer], held: int = 0) -> None:
        """Plays the answers. `held` more have arrived, which earn their time before they follow."""
        self._run_clocks()
        if state.clock and state.clock.fault():
            state.check()
        if state.ended.done():
            return
        owed = state.player.owed
        if fault := self._dealer.take_answers(state.player, answers):
            state.end_stream(fault)
        state.answered(owed - state.player.owed + held - state.held)
        state.held = held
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

    def pass_on_bug(self, task: asyncio.Future[Any]) -> None:
        """Ends the leg with the exception of a seat's own task, if it has raised one."""
        if task.done() and not task.cancelled() and not self.done.done() and task.exception():
            self.done.set_exception(task.exception())  # type: ignore[arg-type]

    def tick(self) -> None:
        """Reads all clocks and meters. It must be called every `TICK` seconds."""
        self._run_clocks()
        for state in self.states:
            state.check()
            if state.is_away:
                self._excuse_waits_for(state)
        self._spread_news()

    def _is_worth_waiting(self, state: SeatState) -> bool:
        """A message costs as much as a hundred turns, so turns gather while more are coming."""
        waiting = len(state.player.waiting)
        if self._idle_since - state.told_at < TICK:  # A slow rival must not keep it from earning.
            for other in self.states:
                if waiting < other.player.owed // 3:
                    return True
        return waiting < state.player.owed

    def _spread_news(self) -> None:
        if self._dealer.is_done and not self.done.done():
            self.done.set_result(None)
        # This comes first, because a bot that is woken may take over this core at once.
        self._idle_since = self._loop.time()
        for state in self.states:
            if state.player.has_news():
                state.wake()

    def _run_clocks(self) -> None:
        since, self._idle_since = self._idle_since, self._loop.time()
        for state in self.states:
            state.waited(min(self._idle_since - since, LONGEST_CHARGE))

    def _excuse_waits_for(self, absent: SeatState) -> None:
        for state in self.states:
            if state is not absent:
                state.excuse_wait()
