"""A seat for a bot that the referee starts, restarts after a fault, and ends."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import replace

from durak_referee.bots import start_hints
from durak_referee.bots.builds import require_same_build
from durak_referee.errors import BotError, HostError, NoHelloError, NoStartError
from durak_referee.result import Cause, Fault
from durak_referee.running.clock import LEAST_AFTER_RESTART, MOST_REFUNDED, Clock
from durak_referee.running.process import BotProcess, Contact
from durak_referee.seats.base import Seat, first_of
from durak_referee.seats.service import own_service
from durak_referee.seats.timing import TICK, SeatState, TimedDealer
from durak_referee.spec import BotSpec, PlaySettings, TimeControl

LEAVE_SECONDS = 1.0
# A dying bot's stream closes before it exits. We wait this long for the more telling exit status.
DYING_SECONDS = 2.0

Link = Callable[[BotProcess, SeatState, TimedDealer], AbstractAsyncContextManager[Contact]]
"""A function that connects one process with its seat for a block, by gRPC or by lines."""


class _NoHello(Fault):
    """The program ran without a fault, but never connected."""


class ProcessSeat(Seat):
    def __init__(self, bot: BotSpec) -> None:
        super().__init__(bot.name)
        self._bot = bot

    async def serve(self, state: SeatState, dealer: TimedDealer) -> None:
        settings, report = dealer.settings, self.report
        if self._bot.sandbox and not settings.sandbox:
            settings = replace(settings, sandbox=self._bot.sandbox, tcp=False)
        process = self._process(settings)
        # All its processes share one clock, or a crash in a lost game would buy a new bank.
        clock = process.clock(settings.time_control) if settings.time_control else None
        must_start = not self._bot.qualified
        async with _link_for(self._bot, settings) as link:
            while True:
                async with link(process, state, dealer) as contact:
                    fault = await _run(process, clock, state, dealer, contact)
                if not fault:
                    return
                fault = process.explain(fault)
                if not state.connected.done():
                    failure = self._failed_start(fault, bool(settings.sandbox))
                    if must_start and not settings.forfeit_no_start:
                        raise failure
                    fault = Fault(Cause.NO_START, failure.why)
                    if must_start:  # Each further try could take half a minute.
                        state.player.given_up = fault
                report.log.write(f"[referee] {fault}\n".encode())
                dealer.drop(state, fault)
                if dealer.done.done() or state.player.given_up:
                    return
                report.restarts += 1
                process, must_start = self._process(settings), False
                state.expect_stream()
                if clock:
                    clock.rewind(LEAST_AFTER_RESTART)

    def _process(self, settings: PlaySettings) -> BotProcess:
        if settings.sandbox is None:
            return BotProcess(self._bot, self.report)
        from durak_referee.running.sandbox.process import SandboxedProcess

        return SandboxedProcess(self._bot, self.report, settings.sandbox)

    def _failed_start(self, fault: Fault, in_sandbox: bool) -> NoStartError:
        bot, log = self._bot, self.report.log
        require_same_build(bot)  # A half-saved file must not look like the bot's fault.
        is_unexplained = fault.cause is Cause.NO_START
        if is_unexplained and (cause := start_hints.deeper_cause(bot, log.text(), in_sandbox)):
            return NoStartError(bot.name, f"{cause} ({fault.detail})", log.end())
        if isinstance(fault, _NoHello):
            return NoHelloError(bot.name, fault.detail, log.end(), start_hints.how_to_connect(bot))
        return NoStartError(bot.name, fault.detail, log.end())


async def _run(
    process: BotProcess,
    clock: Clock | None,
    state: SeatState,
    dealer: TimedDealer,
    contact: Contact,
) -> Fault | None:
    """Runs one process of a bot. Returns its fault, or None if it played to the end of the leg."""
    now = asyncio.get_running_loop().time
    started = now()
    if process.bot.broken:
        return Fault(Cause.NO_START, process.bot.broken)
    try:
        await process.start(contact)
    except BotError as error:
        if process.bot.qualified:  # Its files are the ones that ran, so the host has changed.
            raise HostError(f"{process.bot.name} cannot run here any more: {error}") from None
        return Fault(Cause.NO_START, str(error))
    try:
        if fault := await _wait_for_hello(process, state, dealer):
            return fault
        require_same_build(process.bot)  # It has read its files, but answered nothing yet.
        state.report.start_seconds = max(state.report.start_seconds, now() - started)
        process.read_meter(None)  # The start is not charged to the clock.
        state.process, state.clock = process, clock
        await first_of([state.ended, process.exited, dealer.done])
        state.process = state.clock = None
        if dealer.done.done():
            process.read_meter(None)  # A short match can end between two ticks.
            state.dismiss()
            if state.connected.done():
                await _wait_for_exit(process, LEAVE_SECONDS)
                state.report.left = process.exited.done()
            return None
        fault = state.ended.result() if state.ended.done() else None
        if fault and fault.cause is Cause.CLOSED:
            await _wait_for_exit(process, DYING_SECONDS)
            return process.exit_fault() if process.exited.done() else fault
        return fault or process.exit_fault()
    finally:
        state.process = state.clock = None
        state.end_stream(Fault(Cause.CLOSED, "the referee stopped this bot"))
        await process.stop()


async def _wait_for_hello(
    process: BotProcess, state: SeatState, dealer: TimedDealer
) -> Fault | None:
    seconds = dealer.settings.start_seconds
    clock = _countdown(seconds)
    while True:
        await first_of([state.connected, state.ended, process.exited, dealer.done], TICK)
        if state.connected.done() or dealer.done.done():
            return None
        if process.exited.done():
            kind = Fault if process.exited.result() else _NoHello
            return kind(Cause.NO_START, f"{process.exit_fault().detail} before it connected")
        if state.ended.done():
            return state.ended.result()
        clock.run(TICK)
        if fault := process.read_meter(clock):
            return fault
        if clock.fault():
            sign = "read no line" if process.bot.line_tables else "sent no Hello"
            return _NoHello(Cause.NO_START, f"it {sign} within {seconds:g} s")


async def _wait_for_exit(process: BotProcess, seconds: float) -> None:
    clock = _countdown(seconds)
    while not (process.exited.done() or process.read_meter(clock) or clock.fault()):
        await first_of([process.exited], TICK)
        clock.run(TICK)


def _countdown(seconds: float) -> Clock:
    """Returns a timeout that does not count the waits for a core on a busy host."""
    return Clock(TimeControl(bank_ms=round(seconds * 1000)))


@asynccontextmanager
async def _link_for(bot: BotSpec, settings: PlaySettings) -> AsyncIterator[Link]:
    try:
        if bot.line_tables:
            from durak_referee.seats.lines import open_pipes  # Its tables take a while to build.

            yield open_pipes
        else:
            # An error on a closed stream might make the bot exit, which would hide the real cause.
            async with own_service(settings, 2 * DYING_SECONDS / (1 - MOST_REFUNDED)) as service:
                yield service.admit
    except OSError as error:
        raise HostError(f"this machine cannot run a bot: {error}") from None
