import asyncio
from contextlib import suppress

from durak_referee.dealer import Dealer
from durak_referee.leg import run_dealer
from durak_referee.player import Player
from durak_referee.result import BotReport
from durak_referee.spec import MatchSpec


def test_a_cancelled_leg_ends_even_if_a_seat_misses_the_cancellation():
    async def seat(dealer, started):
        with suppress(asyncio.CancelledError):
            started.set()
            await asyncio.Future()
        await asyncio.shield(dealer.done)

    async def cancel():
        players, started = [Player(BotReport()) for _ in range(2)], asyncio.Event()
        dealer = Dealer(MatchSpec((), "leg", range(1)), 0, players, print)
        leg = asyncio.create_task(run_dealer(dealer, [seat(dealer, started)]))
        await started.wait()
        leg.cancel()
        await asyncio.wait([leg], timeout=10)
        return leg.cancelled()

    assert asyncio.run(cancel())
