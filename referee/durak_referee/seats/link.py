"""What joins a player to whoever answers for it: the state of its stream, its process and clock."""

import asyncio

from durak_referee.play.player import Player
from durak_referee.result import BotReport, Fault
from durak_referee.running.clock import Clock
from durak_referee.running.process import BotProcess


class SeatLink:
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
        """Set when there may be something to send."""
        self.leaving = False
        self.thinking = 0.0
        """For how long it has owed answers since its last reply."""

    def end_stream(self, fault: Fault | None) -> None:
        if not self.ended.done():
            self.ended.set_result(fault)

    def dismiss(self) -> None:
        """Ends the stream in good order, once the bot has heard how its games ended."""
        self.leaving = True
        self.wake_up.set()

    @property
    def is_away(self) -> bool:
        """Its process is starting, or has failed and will be started again."""
        return not self.player.given_up and (self.ended.done() or not self.connected.done())

    def explain(self, fault: Fault) -> Fault:
        return self.process.explain(fault) if self.process else fault

    def check(self) -> None:
        """Ends the stream if the bot is out of time or past a limit."""
        fault = self.process.read_meter(self.clock) if self.process else None
        # CPU time off its turn is judged at its next, as the wait may prove a rival's fault.
        if fault := fault or (self.clock.fault() if self.clock and self.player.owed else None):
            self.end_stream(fault)

    def excuse_wait(self) -> None:
        """If it has nothing to do, the time since its last answer is free."""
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
