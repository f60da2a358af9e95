"""Sends turns to a process that speaks lines, and plays its usual answers at once.

Lines answer turns in order, so one stray line would shift all later answers. A process therefore
gets new turns only when it owes none, and doubtful answers are left to `lines`.
"""

import asyncio
import os
import select
from time import monotonic

from durak_referee.play.dealer import Answer
from durak_referee.seats.timing import SeatState, TimedDealer
from durak_referee.wire.lines import OpenTurns, meaning_of

# The clock earns time only for answers that the dealer has, so it gets a slow batch in parts.
PLAY_EVERY = 0.02
NAP_SECONDS = 0.001
QUICK_SECONDS, QUICK_ANSWERS = 0.0005, 8
LONGEST_LINE = 4096
MOST_UNPLAYED_BYTES = 1 << 20
BYTES_AN_ANSWER = 1 << 16  # Each answer allows this many more, for a note that is far too long.


class Exchange:
    def __init__(
        self, state: SeatState, dealer: TimedDealer, writer: asyncio.WriteTransport, output: int
    ) -> None:
        self.state, self.dealer, self.writer = state, dealer, writer
        self._output, self._loop = output, asyncio.get_running_loop()
        self.turns = OpenTurns()
        self._pack = self.turns.write
        self.lines: list[bytes] = []
        """The whole lines that have not been played."""
        self.last_played: list[bytes] = []
        self.half_line = b""
        self.heard_bytes = self._played_bytes = self._quick_in_a_row = 0
        self.is_playing = self._is_deaf = False
        self.doubt: asyncio.Future[None] = self._loop.create_future()
        """While this is done, nothing is played or sent."""
        self._timer: asyncio.TimerHandle | None = None
        self._poller = select.poll()
        self._poller.register(output, select.POLLIN)
        self._listen()

    def send_news(self) -> None:
        state, turns = self.state, self.turns
        if state.leaving and self.is_playing:
            self.is_playing = False
            while news := self.dealer.news_for(state, self._pack):
                self.writer.write(news)
            self.writer.close()
        while self.is_playing and not turns.choices and state.player.has_news():
            if self.doubt.done() or state.ended.done():
                return
            if turns.uses_indexes and self.read():  # A late line must not answer the next turn.
                self.doubt.set_result(None)
            elif news := self.dealer.news_for(state, self._pack):
                self.writer.write(news)
            else:
                return

    def take_output(self) -> None:
        new = self.read()
        missing = len(self.turns.choices) - len(self.lines)
        if new and missing <= 0:
            self._play_or_doubt()
        elif new:
            self._timer = self._timer or self._loop.call_later(PLAY_EVERY, self._play_or_doubt)
            if missing > 8 * new + 64:  # Waking for each line would cost more than the line does.
                self._loop.remove_reader(self._output)
                self._loop.call_later(NAP_SECONDS, self._listen)

    def read(self) -> int:
        """Takes in what the program has printed, and returns the number of new lines."""
        if self.is_flooded():
            self.stop_listening()
            return 0
        try:
            data = os.read(self._output, 1 << 16)
        except BlockingIOError:
            return 0
        self.heard_bytes += len(data)
        lines = (self.half_line + data).split(b"\n")
        may_go_on = len(lines[-1]) <= LONGEST_LINE or meaning_of(lines[-1]) is not None
        self.half_line = lines.pop()[:LONGEST_LINE] if may_go_on else b""
        self.lines += lines
        return len(lines)

    def is_flooded(self) -> bool:
        answers = len(self.lines) if len(self.lines) <= len(self.turns.choices) else 0
        most = MOST_UNPLAYED_BYTES + answers * BYTES_AN_ANSWER
        return self.heard_bytes - self._played_bytes > most

    def play(self, answers: list[Answer]) -> None:
        if count := len(answers):
            self.last_played, self.lines = self.lines[:count], self.lines[count:]
            self._played_bytes = self.heard_bytes
            del self.turns.choices[:count]
            self.dealer.on_reply(self.state, answers)

    def stop_listening(self) -> None:
        self._is_deaf = True
        self._loop.remove_reader(self._output)

    def _listen(self) -> None:
        if not self._is_deaf:
            self._loop.add_reader(self._output, self._on_readable)

    def _on_readable(self) -> None:
        """Goes on with a lone game for a moment, as a round of the event loop outlasts a move."""
        self.take_output()
        until = monotonic() + NAP_SECONDS
        while (exchange := self._only_one_to_move()) is not None and monotonic() < until:
            if exchange.doubt.done() or not exchange._poller.poll(1):
                return
            exchange.take_output()

    def _only_one_to_move(self) -> "Exchange | None":
        turns, exchange = 0, None
        for state in self.dealer.states:
            turns += state.player.owed + len(state.player.waiting)
            if state.player.owed:
                exchange = state.exchange
        return exchange if turns == 1 else None

    def _play_or_doubt(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if not (self.is_playing and self.lines) or self.doubt.done():
            return
        turns = self.turns
        answers, all_legal = turns.read(self.lines)
        is_whole = len(answers) == len(turns.choices)
        if len(answers) < len(self.lines) or (is_whole and not (all_legal and self._is_sure())):
            self.doubt.set_result(None)
        elif is_whole or (all_legal and turns.uses_cards):
            self.play(answers)
        else:  # Only the count of the whole batch shows whether these lines are shifted.
            self.dealer.on_reply(self.state, [], len(answers))

    def _is_sure(self) -> bool:
        """Returns whether legal answers to all open turns can be played without a `ping`."""
        turns, state = self.turns, self.state
        if state.player.recovery.strikes:  # The turn at which it fails again must be found.
            return False
        # An index fits almost any turn, so a stray one shows only as a line too many.
        if not turns.uses_indexes or self._only_one_to_move() is None:
            return turns.uses_cards
        # A quick program's true answer follows a stray index at once, and forfeits the one game.
        is_quick = self._loop.time() - state.told_at < QUICK_SECONDS
        self._quick_in_a_row = self._quick_in_a_row + 1 if is_quick else 0
        return self._quick_in_a_row > QUICK_ANSWERS
