"""A seat that is answered in the referee's own process: by a person, or from a record."""

from collections.abc import Awaitable, Callable

from durak_referee.result import Cause, Fault
from durak_referee.seats.arbiter import Arbiter, SeatKind
from durak_referee.seats.link import SeatLink
from durak_rules import Move, View

Chooser = Callable[[View], Awaitable[Move | None]]
"""Gives a legal move, or None to resign."""

_LEFT = Fault(Cause.RESIGNED, "left the game")


class CallbackSeat(SeatKind):
    """Plays one game at a time. It has no clock, and no rival is charged for waiting on it."""

    def __init__(self, name: str, choose: Chooser) -> None:
        super().__init__(name)
        self._choose = choose

    async def keep(self, link: SeatLink, arbiter: Arbiter) -> None:
        arbiter.done.add_done_callback(lambda _: link.wake_up.set())
        link.player.tables = 1
        arbiter.on_hello(link)
        while not arbiter.done.done():
            turns = arbiter.news_for(link, lambda turns, _: list(turns))
            if turns is None:
                link.wake_up.clear()
                await link.wake_up.wait()
            for turn in turns or []:
                move = await self._choose(turn.view)
                choice = turn.view.legal_moves.index(move) if move else _LEFT
                arbiter.on_reply(link, [(turn.id, choice)])
