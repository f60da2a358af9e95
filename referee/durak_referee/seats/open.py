"""A seat for a bot that its author starts by hand, as in a debugger."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from durak_referee.errors import HostError
from durak_referee.result import Fault
from durak_referee.seats.base import Seat, first_of
from durak_referee.seats.service import Service
from durak_referee.seats.timing import SeatState, TimedDealer

DEFAULT_PORT = 50051


@asynccontextmanager
async def open_port(port: int | None) -> AsyncIterator[Service]:
    """Gives one service on loopback, which any number of open seats can share."""
    try:
        service = await Service().listen(f"127.0.0.1:{DEFAULT_PORT if port is None else port}")
    except HostError as error:
        if port is not None:
            raise HostError(f"{error} Choose another --port.") from None
        service = await Service().listen("127.0.0.1:0")
    try:
        yield service
    finally:
        await service.close(grace=1)


class OpenSeat(Seat):
    """The seat's name is also its token, which works again once its stream has closed."""

    def __init__(
        self,
        name: str,
        service: Service,
        on_join: Callable[[], None],
        on_leave: Callable[[Fault | None], None],
    ) -> None:
        super().__init__(name)
        self._service, self._on_join, self._on_leave = service, on_join, on_leave
        self._state: SeatState | None = None

    def dismiss(self) -> None:
        """Ends the bot's stream in good order. The seat stays open."""
        if self._state:
            self._state.dismiss()

    async def serve(self, state: SeatState, dealer: TimedDealer) -> None:
        self._state, done = state, dealer.done
        while not done.done():
            self._service.issue_token(state, dealer, self.name)
            await first_of([state.connected, done])
            if not state.connected.done():
                return
            self._on_join()
            await first_of([state.ended, done])
            if done.done():
                state.dismiss()
                await first_of([state.ended], timeout=1)
                return
            self._on_leave(state.ended.result())
            state.player.take_back_turns()
            state.expect_stream()
