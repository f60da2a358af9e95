"""A seat for a bot that the referee starts, restarts after a fault, and ends."""

import asyncio
import re
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from durak_referee.bots import hints
from durak_referee.bots.builds import require_same_build
from durak_referee.errors import BotError, HostError, NoHelloError, NoStartError
from durak_referee.result import Cause, Fault
from durak_referee.running.clock import LEAST_AFTER_RESTART, MOST_REFUNDED, Clock
from durak_referee.running.process import BotProcess
from durak_referee.seats.arbiter import TICK, Arbiter, SeatKind, first_of
from durak_referee.seats.link import SeatLink
from durak_referee.seats.service import Service
from durak_referee.spec import BotSpec, Terms, TimeControl

LEAVE_SECONDS = 1.0
# A dying bot's stream closes some time before its exit status, the better cause, is known.
DYING_SECONDS = 2.0


class _NoHello(Fault):
    """The program ran without a fault, but never connected."""


class ProcessSeat(SeatKind):
    def __init__(self, bot: BotSpec) -> None:
        super().__init__(bot.name)
        self._bot = bot

    async def keep(self, link: SeatLink, arbiter: Arbiter) -> None:
        terms, report = arbiter.terms, self.report
        if self._bot.sandbox and not terms.sandbox:
            terms = replace(terms, sandbox=self._bot.sandbox, tcp=False)
        process = self._process(terms)
        # One clock for all its processes, or a crash in a lost game would buy a new bank.
        clock = process.clock(terms.time_control) if terms.time_control else None
        must_start = not self._bot.qualified
        async with _own_service(terms) as service:
            while fault := await _run(process, clock, link, arbiter, service):
                fault = process.explain(fault)
                if not link.connected.done():
                    failure = self._failed_start(fault, terms)
                    if must_start and not terms.forfeit_no_start:
                        raise failure
                    fault = Fault(Cause.NO_START, failure.why)
                    if must_start:  # each further try could take half a minute
                        link.player.given_up = fault
                report.log.write(f"[referee] {fault}\n".encode())
                arbiter.drop(link, fault)
                if arbiter.done.done() or link.player.given_up:
                    return
                report.restarts += 1
                process, must_start = self._process(terms), False
                link.expect_stream()
                if clock:
                    clock.rewind(LEAST_AFTER_RESTART)

    def _process(self, terms: Terms) -> BotProcess:
        if terms.sandbox is None:
            return BotProcess(self._bot, self.report)
        from durak_referee.running.sandbox.process import SandboxedProcess

        return SandboxedProcess(self._bot, self.report, terms.sandbox)

    def _failed_start(self, fault: Fault, terms: Terms) -> NoStartError:
        bot, log = self._bot, self.report.log
        require_same_build(bot)  # or a half-saved file would pass for the bot's fault
        is_unexplained = fault.cause is Cause.NO_START
        if is_unexplained and (cause := hints.deeper_cause(bot, log.text(), bool(terms.sandbox))):
            return NoStartError(bot.name, f"{cause} ({fault.detail})", log.end())
        if isinstance(fault, _NoHello):
            return NoHelloError(bot.name, fault.detail, log.end(), hints.how_to_connect(bot))
        return NoStartError(bot.name, fault.detail, log.end())


async def _run(
    process: BotProcess, clock: Clock | None, link: SeatLink, arbiter: Arbiter, service: Service
) -> Fault | None:
    """One process's life. Returns its fault, or None if it saw the leg through."""
    now = asyncio.get_running_loop().time
    started = now()
    if process.bot.broken:
        return Fault(Cause.NO_START, process.bot.broken)
    try:
        await process.start(service.target, service.issue_token(link, arbiter))
    except BotError as error:
        if process.bot.qualified:  # its files have not changed since they ran, so the host has
            raise HostError(f"{process.bot.name} cannot run here any more: {error}") from None
        return Fault(Cause.NO_START, str(error))
    try:
        if fault := await _wait_for_hello(process, link, arbiter):
            return fault
        require_same_build(process.bot)  # it has read its files by now, and answered nothing yet
        link.report.start_seconds = max(link.report.start_seconds, now() - started)
        process.read_meter(None)  # start-up is free
        link.process, link.clock = process, clock
        await first_of([link.ended, process.exited, arbiter.done])
        link.process = link.clock = None
        if arbiter.done.done():
            process.read_meter(None)  # a short match can end between two ticks
            link.dismiss()
            if link.connected.done():
                await _wait_for_exit(process, LEAVE_SECONDS)
                link.report.left = process.exited.done()
            return None
        fault = link.ended.result() if link.ended.done() else None
        if fault and fault.cause is Cause.CLOSED:
            await _wait_for_exit(process, DYING_SECONDS)
            return process.exit_fault() if process.exited.done() else fault
        return fault or process.exit_fault()
    finally:
        link.process = link.clock = None
        link.end_stream(Fault(Cause.CLOSED, "the referee stopped this bot"))
        await process.stop()


async def _wait_for_hello(process: BotProcess, link: SeatLink, arbiter: Arbiter) -> Fault | None:
    seconds = arbiter.terms.start_seconds
    clock = _countdown(seconds)
    while True:
        await first_of([link.connected, process.exited, arbiter.done], TICK)
        if link.connected.done() or arbiter.done.done():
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
    """Unlike a timeout, it forgives the waits for a core on a busy host."""
    return Clock(TimeControl(bank_ms=round(seconds * 1000)))


@asynccontextmanager
async def _own_service(terms: Terms) -> AsyncIterator[Service]:
    """Each bot has a server to itself, so that it cannot get in a rival's way."""
    # An error on a closed stream might make the bot exit, and pass for the cause.
    longest_dying = DYING_SECONDS / (1 - MOST_REFUNDED)
    service = Service(for_strangers=bool(terms.sandbox), hold_seconds=2 * longest_dying)
    try:
        with tempfile.TemporaryDirectory(prefix="durak-", dir=_socket_folder()) as folder:
            unix = hasattr(socket, "AF_UNIX") and not terms.tcp
            await service.listen(f"unix://{folder}/referee" if unix else "127.0.0.1:0")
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
