"""One bot as the dealer sees it: what it is to be told, and what it owes."""

import asyncio

from durak_referee import wire
from durak_referee.clock import Clock
from durak_referee.process import BotProcess
from durak_referee.recovery import Recovery
from durak_referee.result import BotReport, Fault
from durak_referee.table import Seat, Table


class Player:
    def __init__(self, report: BotReport) -> None:
        self.report = report
        self.tables = 0
        """How many games it takes at once; 0 until its first hello."""
        self.clock: Clock | None = None
        self.process: BotProcess | None = None
        self.waiting: dict[int, Seat] = {}
        """The seats whose turns it is yet to be sent, by turn id."""
        self.turns: list[bytes] = []
        """Those turns."""
        self.owed: dict[int, Seat] = {}
        self.games_over: list[bytes] = []
        self.games_asked: list[int] = []
        """The game of each of its turns so far. Turn ids count these, from 1."""
        self.recovery = Recovery()
        self.given_up: Fault | None = None
        """Set once it has used up its restarts."""
        self.expect_stream()

    def expect_stream(self) -> None:
        """Gets ready for the next of the bot's processes."""
        loop = asyncio.get_running_loop()
        self.connected: asyncio.Future[None] = loop.create_future()
        self.ended: asyncio.Future[Fault | None] = loop.create_future()
        self.has_news = asyncio.Event()
        self.leaving = False
        self.thinking = 0.0
        """For how long it has owed answers since its last reply."""
        self.repeated_answers = 0

    def end_stream(self, fault: Fault | None) -> None:
        if not self.ended.done():
            self.ended.set_result(fault)

    @property
    def is_away(self) -> bool:
        """Its process is starting, or has failed and will be started again."""
        return not self.given_up and (self.ended.done() or not self.connected.done())

    def check(self) -> None:
        """Ends the stream if the bot is out of time or past a limit."""
        fault = self.process.read_meter(self.clock) if self.process else None
        # CPU time off its turn is judged at its next, as the wait may prove a rival's fault.
        if fault := fault or (self.clock.fault() if self.clock and self.owed else None):
            self.end_stream(fault)

    def excuse_wait(self) -> None:
        """If it has nothing to do, the time since its last answer is free."""
        if self.clock and not self.owed:
            self.check()
            self.clock.rewind()

    def answered(self, turns: int) -> None:
        if turns:
            self.report.think_time.record(self.thinking, turns)
            self.thinking = 0.0
            if self.clock:
                self.clock.answered(turns)

    def dismiss(self) -> None:
        """Ends the stream in good order, once the bot has heard how its games ended."""
        self.leaving = True
        self.has_news.set()

    def next_batch(self, oldest: Table | None) -> bytes | None:
        """`oldest` is the game that has been under way for longest."""
        # A message costs as much as dozens of turns, so a busy bot gets no small batches.
        if len(self.waiting) < len(self.owed) and not self.leaving:
            return None
        turns = []
        if not self.leaving and not self.recovery.strikes:
            turns = self.turns
            self.owed |= self.take_waiting()
        elif not self.leaving and not self.owed and oldest:
            seat = self.recovery.next_seat(oldest, self.waiting.values())
            if seat:
                turn_id, turn = self.take_turn(seat)
                self.owed[turn_id], turns = seat, [turn]
        # A rival's forfeits can end thousands of games at a stroke.
        games_over, self.games_over = self.games_over[:1024], self.games_over[1024:]
        if not turns and not games_over:
            return None
        return wire.batch(turns, self.clock.left_ms if self.clock else 0, games_over)

    def take_waiting(self) -> dict[int, Seat]:
        waiting, self.waiting, self.turns = self.waiting, {}, []
        return waiting

    def take_turn(self, seat: Seat) -> tuple[int, bytes]:
        """Takes one of the waiting turns."""
        place = list(self.waiting.values()).index(seat)
        turn_id = list(self.waiting)[place]
        del self.waiting[turn_id]
        return turn_id, self.turns.pop(place)

    def take_back_turns(self) -> None:
        """Has the turns that it owes sent again, to its next stream."""
        owed, self.owed = self.owed, {}
        for seat in owed.values():
            seat.ask_again()
