"""Keeps one bot running through a leg: starts it, restarts it after a fault, and ends it."""

import re
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic

from durak_referee.clock import LEAST_AFTER_RESTART, Clock
from durak_referee.dealer import TICK, Dealer
from durak_referee.errors import BotError, HostError
from durak_referee.player import Player
from durak_referee.process import BotProcess
from durak_referee.result import BotReport, Cause, Fault
from durak_referee.service import DYING_SECONDS, Service
from durak_referee.spec import BotSpec, MatchSpec, TimeControl
from durak_referee.waiting import first_of

LEAVE_SECONDS = 1.0


async def supervise(bot: BotSpec, player: Player, dealer: Dealer) -> None:
    spec, report = dealer.spec, player.report
    process = _process(bot, report, spec)
    # One clock for all its processes, or a crash in a lost game would buy a new bank.
    clock = process.clock(spec.time_control) if spec.time_control else None
    must_start = not bot.qualified
    async with _own_service(dealer) as (service, target):
        while fault := await _run(process, clock, player, dealer, target, service):
            fault = process.explain(fault)
            if not player.connected.done():
                if must_start:
                    raise BotError(f"{bot.name} did not start: {fault.detail}", report.log.end())
                fault = fault._replace(cause=Cause.NO_START)
            report.log.write(f"[referee] {fault}\n".encode())
            dealer.drop(player, fault)
            if dealer.done.done() or player.given_up:
                return
            report.restarts += 1
            process, must_start = _process(bot, report, spec), False
            player.expect_stream()
            if clock:
                clock.rewind(LEAST_AFTER_RESTART)


def _process(bot: BotSpec, report: BotReport, spec: MatchSpec) -> BotProcess:
    if spec.sandbox is None:
        return BotProcess(bot, report)
    from durak_referee.sandbox.process import SandboxedProcess

    return SandboxedProcess(bot, report, spec.sandbox)


async def _run(
    process: BotProcess,
    clock: Clock | None,
    player: Player,
    dealer: Dealer,
    target: str,
    service: Service,
) -> Fault | None:
    """One process's life. Returns its fault, or None if it saw the leg through."""
    started = monotonic()
    try:
        await process.start(target, service.issue_token(player))
    except BotError as error:
        if process.bot.qualified:  # its files have not changed since they ran, so the host has
            raise HostError(f"{process.bot.name} cannot run here any more: {error}") from None
        return Fault(Cause.NO_START, str(error))
    try:
        if fault := await _wait_for_hello(process, player, dealer):
            return fault
        player.report.start_seconds = max(player.report.start_seconds, monotonic() - started)
        process.read_meter(None)  # start-up is free
        player.process, player.clock = process, clock
        await first_of([player.ended, process.exited, dealer.done])
        player.clock = None
        if dealer.done.done():
            process.read_meter(None)  # a short match can end between two ticks
            player.dismiss()
            await first_of([process.exited], LEAVE_SECONDS if player.connected.done() else 0)
            if player.connected.done():
                player.report.left = process.exited.done()
            return None
        fault = player.ended.result() if player.ended.done() else None
        if fault and fault.cause is Cause.CLOSED:
            await first_of([process.exited], DYING_SECONDS)
            return process.exit_fault() if process.exited.done() else fault
        return fault or process.exit_fault()
    finally:
        player.process = player.clock = None
        player.end_stream(Fault(Cause.CLOSED, "the referee stopped this bot"))
        await process.stop()


async def _wait_for_hello(process: BotProcess, player: Player, dealer: Dealer) -> Fault | None:
    seconds = dealer.spec.start_seconds
    clock = Clock(TimeControl(bank_ms=round(seconds * 1000)))  # forgives a busy host
    while True:
        await first_of([player.connected, process.exited, dealer.done], TICK)
        if player.connected.done() or dealer.done.done():
            return None
        if process.exited.done():
            return Fault(Cause.NO_START, f"{process.exit_fault().detail} before it connected")
        clock.run(TICK)
        if fault := process.read_meter(clock):
            return fault
        if clock.fault():
            return Fault(Cause.NO_START, f"it sent no Hello within {seconds:g} s")


@asynccontextmanager
async def _own_service(dealer: Dealer) -> AsyncIterator[tuple[Service, str]]:
    """Each bot has a server to itself, so that it cannot get in a rival's way."""
    service = Service(dealer)
    try:
        with tempfile.TemporaryDirectory(prefix="durak-", dir=_socket_folder()) as folder:
            unix = hasattr(socket, "AF_UNIX") and not dealer.spec.tcp
            target = await service.listen(f"unix://{folder}/referee" if unix else "127.0.0.1:0")
            try:
                yield service, target
            finally:
                await service.close()
    except OSError as error:
        raise HostError(f"this machine cannot run a bot: {error}") from None


def _socket_folder() -> str:
    """A socket's path must be short, and read the same as a URI in every language."""
    folder = tempfile.gettempdir()
    return folder if re.fullmatch(r"[\w/.-]{1,70}", folder, re.ASCII) else "/tmp"
