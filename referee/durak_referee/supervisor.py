"""Keeps one bot running through a leg: starts it, restarts it after a fault, and ends it."""

import asyncio
import re
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from durak_referee.dealer import Dealer
from durak_referee.errors import BotError, HostError
from durak_referee.player import Player
from durak_referee.process import BotProcess
from durak_referee.result import Cause, Fault
from durak_referee.service import DYING_SECONDS, Service
from durak_referee.spec import BotSpec
from durak_referee.waiting import first_of

MAX_RESTARTS = 3
LEAVE_SECONDS = 1.0


async def supervise(bot: BotSpec, player: Player, dealer: Dealer) -> None:
    async with _own_service(dealer) as (service, target):
        for restarts in range(MAX_RESTARTS + 1):
            if restarts:
                player.report.restarts += 1
                player.expect_stream()
            process = BotProcess(bot, player.report.log)
            fault = await _run(process, player, dealer, target, service.issue_token(player))
            if fault is None:
                return
            if fault.cause is Cause.NO_START and not restarts and not bot.qualified:
                raise BotError(f"{bot.name} did not start: {fault.detail}", player.report.log.end())
            player.report.log.write(f"[referee] {fault}\n".encode())
            dealer.drop(player, fault)
            if dealer.done.done():
                return
        assert fault
        player.given_up = Fault(fault.cause, f"{fault.detail}; given up after three restarts")
        dealer.carry_on()


async def _run(
    process: BotProcess, player: Player, dealer: Dealer, target: str, token: str
) -> Fault | None:
    """One process's life. Returns its fault, or None if it saw the leg through."""
    try:
        await process.start(target, token)
    except BotError as error:
        return Fault(Cause.NO_START, str(error))
    try:
        spec = dealer.spec
        player.read_meter = lambda: process.read_meter(player.clock)
        ends: list[asyncio.Future[Any]] = [player.ended, process.exited, dealer.done]
        await first_of([player.connected, *ends], spec.start_seconds)
        if not player.connected.done():
            if dealer.done.done():
                return None
            if player.ended.done() or process.exited.done():
                early = player.ended.result() if player.ended.done() else process.exit_fault()
                assert early
                return Fault(Cause.NO_START, f"{early.detail} before it connected")
            return Fault(Cause.NO_START, f"it sent no Hello within {spec.start_seconds:g} s")
        if spec.time_control:
            process.read_meter(None)
            player.clock = process.clock(spec.time_control)
        await first_of(ends)
        player.clock = None
        if dealer.done.done():
            player.dismiss()
            await first_of([process.exited], LEAVE_SECONDS)
            return None
        fault = player.ended.result() if player.ended.done() else None
        if fault and fault.cause is Cause.CLOSED:
            await first_of([process.exited], DYING_SECONDS)
            return process.exit_fault() if process.exited.done() else fault
        return fault or process.exit_fault()
    finally:
        player.clock, player.read_meter = None, lambda: None
        player.end_stream(Fault(Cause.CLOSED, "the referee stopped this bot"))
        await process.stop()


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
