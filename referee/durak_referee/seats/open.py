"""A seat for a bot that its author starts by hand, as in a debugger."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from durak_referee.errors import HostError
from durak_referee.result import Fault
from durak_referee.seats.arbiter import Arbiter, SeatKind, first_of
from durak_referee.seats.link import SeatLink
from durak_referee.seats.service import Service

DEFAULT_PORT = 50051


@asynccontextmanager
async def open_port(port: int | None) -> AsyncIterator[Service]:
    """One service on loopback, for any number of open seats."""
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


class OpenSeat(SeatKind):
    """Its name is its token, which works again once its stream has closed."""

    def __init__(
        self,
        name: str,
        service: Service,
        on_join: Callable[[], None],
        on_leave: Callable[[Fault | None], None],
    ) -> None:
        super().__init__(name)
        self._service, self._on_join, self._on_leave = service, on_join, on_leave
        self._link: SeatLink | None = None

    def dismiss(self) -> None:
        """Ends the bot's stream in good order. The seat stays open."""
        if self._link:
            self._link.dismiss()

    async def keep(self, link: SeatLink, arbiter: Arbiter) -> None:
        self._link, done = link, arbiter.done
        while not done.done():
            self._service.issue_token(link, arbiter, self.name)
            await first_of([link.connected, done])
            if not link.connected.done():
                return
            self._on_join()
            await first_of([link.ended, done])
            if done.done():
                link.dismiss()
                await first_of([link.ended], timeout=1)
                return
            self._on_leave(link.ended.result())
            link.player.take_back_turns()
            link.expect_stream()
