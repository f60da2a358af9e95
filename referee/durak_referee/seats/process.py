"""A seat for a bot that the referee starts, restarts after a fault, and ends."""

import asyncio
import re
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from durak_referee.bots import start_hints
from durak_referee.bots.builds import require_same_build
from durak_referee.errors import BotError, HostError, NoHelloError, NoStartError
from durak_referee.result import Cause, Fault
from durak_referee.running.clock import LEAST_AFTER_RESTART, MOST_REFUNDED, Clock
from durak_referee.running.process import BotProcess
from durak_referee.seats.base import TICK, Seat, SeatState, TimedDealer, first_of
from durak_referee.seats.service import Service
from durak_referee.spec import BotSpec, PlaySettings, TimeControl

LEAVE_SECONDS = 1.0
# A dying bot's stream closes before it exits. We wait this long for the more telling exit status.
DYING_SECONDS = 2.0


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
        async with _own_service(settings) as service:
            while fault := await _run(process, clock, state, dealer, service):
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
    service: Service,
) -> Fault | None:
    """Runs one process of a bot. Returns its fault, or None if it played to the end of the leg."""
    now = asyncio.get_running_loop().time
    started = now()
    if process.bot.broken:
        return Fault(Cause.NO_START, process.bot.broken)
    try:
        await process.start(service.target, service.issue_token(state, dealer))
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
        await first_of([state.connected, process.exited, dealer.done], TICK)
        if state.connected.done() or dealer.done.done():
            return None
        if process.exited.done():
            kind = Fault if process.exited.result() else _NoHello
            return kind(Cause.NO_START, f"{process.exit_fault().detail} before it connected")
        clock.run(TICK)
        if fault := process.read_meter(clock):
            return fault
        if clock.fault():
            return _NoHello(Cause.NO_START, f"it sent no Hello within {seconds:g} s")


async def _wait_for_exit(process: BotProcess, seconds: float) -> None:
    clock = _countdown(seconds)
    while not (process.exited.done() or process.read_meter(clock) or clock.fault()):
        await first_of([process.exited], TICK)
        clock.run(TICK)


def _countdown(seconds: float) -> Clock:
    """Returns a timeout that does not count the waits for a core on a busy host."""
    return Clock(TimeControl(bank_ms=round(seconds * 1000)))


@asynccontextmanager
async def _own_service(settings: PlaySettings) -> AsyncIterator[Service]:
    """Each bot has a server to itself, so that it cannot get in a rival's way."""
    # An error on a closed stream might make the bot exit, which would hide the real cause.
    longest_dying = DYING_SECONDS / (1 - MOST_REFUNDED)
    service = Service(for_strangers=bool(settings.sandbox), hold_seconds=2 * longest_dying)
    try:
        with tempfile.TemporaryDirectory(prefix="durak-", dir=_socket_folder()) as folder:
            await service.listen("127.0.0.1:0" if settings.tcp else f"unix://{folder}/referee")
            try:
                yield service
            finally:
                await service.close()
    except OSError as error:
        raise HostError(f"this machine cannot run a bot: {error}") from None


def _socket_folder() -> str:
    """A socket's path must be short, and read the same as a URI in every language."""
    folder = tempfile.gettempdir()
    return folder if re.fullmatch(r"[\w/.-]{1,70}", folder, re.ASCII) else "/tmp"
