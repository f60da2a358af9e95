"""Plays one leg of a match, on the running event loop."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Sequence
from typing import Any

from durak_referee.dealer import Dealer
from durak_referee.player import Player
from durak_referee.result import BotReport, Game
from durak_referee.spec import MatchSpec
from durak_referee.supervisor import supervise


async def play_leg(
    spec: MatchSpec, leg: int, reports: Sequence[BotReport], on_game: Callable[[Game], None]
) -> None:
    dealer = Dealer(spec, leg, [Player(report) for report in reports], on_game)
    bots = zip(spec.bots, dealer.players, strict=True)
    await run_dealer(dealer, [supervise(bot, player, dealer) for bot, player in bots])


async def run_dealer(dealer: Dealer, seats: Iterable[Coroutine[Any, Any, None]]) -> None:
    """Runs until the games are over and `seats`, which keep the players present, have ended."""
    try:
        async with asyncio.TaskGroup() as group:
            for seat in seats:
                group.create_task(seat)
            timekeeper = group.create_task(dealer.keep_time())
            try:
                await asyncio.shield(dealer.done)
            finally:
                dealer.stop()  # ends even a seat that misses its cancellation
                timekeeper.cancel()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
