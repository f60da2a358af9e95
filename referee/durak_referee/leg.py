"""Plays a leg: a series of deals between the same seats. All games are played through here."""

import asyncio
from collections.abc import Callable, Iterable, Sequence

from durak_referee.play.dealer import Dealer
from durak_referee.play.observer import Observer
from durak_referee.play.table import Deal
from durak_referee.result import Game
from durak_referee.seats.base import Seat
from durak_referee.seats.timing import TICK, SeatState, TimedDealer
from durak_referee.spec import PlaySettings


async def play_leg(
    seats: Sequence[Seat],
    deals: Iterable[Deal],
    settings: PlaySettings,
    on_game: Callable[[Game], None],
    observer: Observer | None = None,
) -> None:
    """Plays on the running event loop, until the deals are over or the call is cancelled.

    It ends only the bots that it started, so a server can play many legs at once. A daemon that a
    bot starts outside the sandbox outlives it, unless the caller uses `owning_children`.
    """
    states = [SeatState(seat.report) for seat in seats]
    players = [state.player for state in states]
    dealer = TimedDealer(Dealer(players, deals, settings, on_game, observer), states, settings)
    try:
        async with asyncio.TaskGroup() as group:
            for seat, state in zip(seats, states, strict=True):
                group.create_task(seat.serve(state, dealer))
            timekeeper = group.create_task(_keep_time(dealer))
            try:
                await asyncio.shield(dealer.done)
            finally:
                dealer.stop()  # This also ends a seat that misses its cancellation.
                timekeeper.cancel()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def _keep_time(dealer: TimedDealer) -> None:
    while True:
        await asyncio.sleep(TICK)
        dealer.tick()
