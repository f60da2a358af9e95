"""A seat that is answered in the referee's own process: by a person, or from a record."""

from collections.abc import Awaitable, Callable

from durak_referee.result import LEFT
from durak_referee.seats.base import Seat
from durak_referee.seats.timing import SeatState, TimedDealer
from durak_rules import Move, View

Chooser = Callable[[View], Awaitable[Move | None]]
"""A function that returns a legal move, or None to resign."""


class CallbackSeat(Seat):
    """Plays one game at a time. It has no clock, and no rival is charged for waiting on it."""

    def __init__(self, name: str, choose: Chooser) -> None:
        super().__init__(name)
        self._choose = choose

    async def serve(self, state: SeatState, dealer: TimedDealer) -> None:
        dealer.done.add_done_callback(lambda _: state.wake_up.set())
        state.player.tables = 1
        dealer.on_hello(state)
        while not dealer.done.done():
            turns = dealer.news_for(state, lambda turns, *_: list(turns))
            if turns is None:
                state.wake_up.clear()
                await state.wake_up.wait()
            for turn in turns or []:
                move = await self._choose(turn.view)
                dealer.on_reply(state, [(turn.id, move or LEFT)])
