"""Connects a process that speaks lines with its seat, and finds out what is wrong with its output.

A program reads a `ping` only after it has dealt with all earlier lines. So once it has read one, we
have all its output for the open turns, and can tell answers from stray lines.
"""

import asyncio
import fcntl
import os
import termios
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from durak_referee.play.dealer import Answer
from durak_referee.result import Cause, Fault
from durak_referee.running.process import BotProcess, Pipes
from durak_referee.seats.base import first_of
from durak_referee.seats.line_exchange import NAP_SECONDS, PLAY_EVERY, Exchange
from durak_referee.seats.timing import SeatState, TimedDealer
from durak_referee.wire.lines import USE_STDERR, meaning_of, quoted
from durak_rules.position import RULES

LONGEST_PATIENCE = 0.5
UNTIMED_PATIENCE = 5.0
MOST_LOGGED = 2000
PIPE_BYTES = 1 << 19  # This holds a line for each table.
_NO_ANSWER = (
    "it read its turn and waits for more, but no answer has arrived. "
    "Print one line for each turn, and flush standard output after it"
)


@asynccontextmanager
async def open_pipes(
    process: BotProcess, state: SeatState, dealer: TimedDealer
) -> AsyncIterator[Pipes]:
    """Gives the process its ends of two pipes, and serves it during the block."""
    (its_input, to_bot), (from_bot, its_output) = os.pipe(), os.pipe()
    with suppress(AttributeError, OSError):  # Only Linux can do this, and only up to a quota.
        fcntl.fcntl(to_bot, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    os.set_blocking(from_bot, False)
    loop = asyncio.get_running_loop()
    try:
        writer, _ = await loop.connect_write_pipe(asyncio.Protocol, os.fdopen(to_bot, "wb", 0))
        exchange = Exchange(state, dealer, writer, from_bot)
        watcher = loop.create_task(_Watcher(exchange, process, its_input).run())
        watcher.add_done_callback(dealer.pass_on_bug)
        try:
            yield Pipes(its_input, its_output)
        finally:
            watcher.cancel()
            exchange.is_playing = False
            exchange.stop_listening()
            if writer.get_write_buffer_size() or not writer.is_closing():
                writer.abort()
            _log_output(exchange)
    finally:
        for end in (its_input, its_output, from_bot):
            os.close(end)


def _log_output(exchange: Exchange) -> None:
    """Logs what an ended process printed besides answers. If it failed, its last answers too."""
    exchange.read()
    heard = [*exchange.last_played, *exchange.lines[:MOST_LOGGED], exchange.half_line]
    lines = list(filter(None, heard))
    stray = next((n for n, line in enumerate(lines) if meaning_of(line) is None), len(lines))
    if stray < len(lines) or (lines and not exchange.state.leaving):
        end = b"\n".join(lines[max(0, stray - 3) :])
        exchange.state.report.log.write(b"[referee] Its standard output ended with:\n%b\n" % end)


class _Watcher:
    def __init__(self, exchange: Exchange, process: BotProcess, its_input: int) -> None:
        self._exchange, self._process, self._its_input = exchange, process, its_input
        self._hinted_at = 0
        control = exchange.dealer.settings.time_control
        self._patience = (
            min(LONGEST_PATIENCE, control.bank_ms / 8000) if control else UNTIMED_PATIENCE
        )

    async def run(self) -> None:
        exchange, state = self._exchange, self._exchange.state
        exchange.writer.write(f"start rules={RULES}\n".encode())
        await self._process.spawned.wait()
        await self._until_read()  # Its first read is its hello, so its start is on no clock.
        if exchange.lines:
            why = f"before any turn it printed {quoted(exchange.lines[0])}. {USE_STDERR}"
            state.end_stream(Fault(Cause.NO_START, why))
            return
        # It gets one turn at a time until it has shown whether it answers with cards.
        state.player.tables, state.report.tables = 1, self._process.bot.line_tables
        state.connected.set_result(None)
        state.wake, state.exchange, exchange.is_playing = exchange.send_news, exchange, True
        self._process.exited.add_done_callback(self._play_last_answers)
        exchange.dealer.on_hello(state)
        while exchange.is_playing:
            heard = exchange.heard_bytes
            await first_of([exchange.doubt], self._patience)
            if exchange.doubt.done():
                await self._settle_doubt()
            elif exchange.turns.choices and exchange.heard_bytes == heard:
                await self._explain_silence()

    def _play_last_answers(self, _: object) -> None:
        """After this, the restarted bot is first asked the turn at which it failed."""
        exchange = self._exchange
        if exchange.is_playing:
            exchange.is_playing = False
            exchange.read()
            self._play_if_cards(exchange.turns.read(exchange.lines)[0])

    def _play_if_cards(self, answers: list[Answer]) -> None:
        """Plays the answers that came before a fault, unless a stray index may be among them."""
        if self._exchange.turns.uses_cards:
            self._exchange.play(answers)

    async def _settle_doubt(self) -> None:
        exchange, turns = self._exchange, self._exchange.turns
        # After a line that is surely stray, the wait only gathers more output for the log.
        has_stray = len(turns.read(exchange.lines)[0]) < len(exchange.lines)
        with suppress(TimeoutError):
            async with asyncio.timeout(
                min(self._patience, LONGEST_PATIENCE) if has_stray else None
            ):
                await self._ping()
        if not exchange.is_playing:
            return
        if turns.learn_style(exchange.lines):
            exchange.state.player.tables = self._process.bot.line_tables
        answers, _ = turns.read(exchange.lines)
        if len(answers) == len(exchange.lines):
            exchange.doubt = asyncio.get_running_loop().create_future()
            exchange.play(answers)
        elif why := turns.complaint(exchange.lines, len(answers)):
            self._play_if_cards(answers)
            self._fail(why)
        else:
            self._fail(
                f"it printed more lines than it had turns, so one of them is stray. {USE_STDERR}"
            )

    async def _explain_silence(self) -> None:
        """Tells a program that thinks from one whose answer sits in its own buffer.

        The second has gone back to reading, so it takes a `ping`, and then uses no CPU time.
        """
        exchange, heard = self._exchange, self._exchange.heard_bytes
        await self._ping()
        before = self._process.cpu_seconds_if_idle() if exchange.heard_bytes == heard else None
        if before is None:
            return
        await first_of([exchange.doubt], self._patience)
        after = self._process.cpu_seconds_if_idle()
        exchange.take_output()
        # The kernel counts CPU time in hundredths of a second.
        if after is None or after > before + 0.015 or exchange.heard_bytes != heard:
            return
        if exchange.half_line:
            self._fail(f"its answer {quoted(exchange.half_line)} must end with a newline")
        elif not (exchange.heard_bytes and exchange.state.clock):
            self._fail(_NO_ANSWER)
        elif self._hinted_at != heard:
            # It does flush, and may only be waiting for a timer. Its clock will decide.
            self._hinted_at = heard
            exchange.state.report.log.write(f"[referee] A hint: {_NO_ANSWER}\n".encode())

    def _fail(self, why: str) -> None:
        if self._exchange.is_playing:
            self._exchange.is_playing = False
            self._exchange.state.end_stream(Fault(Cause.PROTOCOL, why))

    async def _ping(self) -> None:
        await self._until_read()  # Otherwise it could read the ping ahead, along with a turn.
        if self._exchange.is_playing:
            self._exchange.writer.write(b"ping\n")
            os.sched_yield()  # A quick program on this core needs no longer wait than this.
            await self._until_read()

    async def _until_read(self) -> None:
        """Waits until the program has read all its input, for which the system has no event."""
        exchange, pause = self._exchange, NAP_SECONDS / 2
        while not exchange.is_flooded() and (
            exchange.writer.get_write_buffer_size()
            or any(fcntl.ioctl(self._its_input, termios.FIONREAD, bytes(4)))
        ):
            await asyncio.sleep(pause := min(PLAY_EVERY, 1.1 * pause))
        exchange.take_output()
