"""`play_leg`: the one way to put games together."""

import asyncio
from collections.abc import Callable, Iterable, Sequence

from durak_referee.play.dealer import Dealer
from durak_referee.play.observer import Observer
from durak_referee.play.table import Deal
from durak_referee.result import Game
from durak_referee.seats.arbiter import Arbiter, SeatKind
from durak_referee.seats.link import SeatLink
from durak_referee.spec import Terms


async def play_leg(
    seats: Sequence[SeatKind],
    deals: Iterable[Deal],
    terms: Terms,
    on_game: Callable[[Game], None],
    observer: Observer | None = None,
) -> None:
    """Plays on the running event loop, until the deals are over or the call is cancelled.

    It ends the bots that it started, and touches nothing else of this process, so a server can play
    many legs at once. Only a daemon of a bot outside the sandbox escapes it: see `owning_children`.
    """
    links = [SeatLink(seat.report) for seat in seats]
    dealer = Dealer([link.player for link in links], deals, terms, on_game, observer)
    arbiter = Arbiter(dealer, links, terms)
    try:
        async with asyncio.TaskGroup() as group:
            for seat, link in zip(seats, links, strict=True):
                group.create_task(seat.keep(link, arbiter))
            timekeeper = group.create_task(arbiter.keep_time())
            try:
                await asyncio.shield(arbiter.done)
            finally:
                arbiter.stop()  # ends even a seat that misses its cancellation
                timekeeper.cancel()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
