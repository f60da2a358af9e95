"""The local referee: some seats are started by the arena, and the others by hand."""

from collections.abc import Callable

from durak_referee.dealer import Dealer
from durak_referee.errors import HostError
from durak_referee.player import Player
from durak_referee.result import Fault
from durak_referee.service import Service
from durak_referee.waiting import first_of

DEFAULT_PORT = 50051


class OpenSeats:
    """Seats for bots that their authors start. A token works again once its stream has closed."""

    def __init__(self, dealer: Dealer) -> None:
        self._dealer = dealer
        self._service = Service(dealer)

    async def listen(self, port: int | None) -> str:
        try:
            return await self._service.listen(f"127.0.0.1:{DEFAULT_PORT if port is None else port}")
        except HostError as error:
            if port is not None:
                raise HostError(f"{error} Choose another --port.") from None
        self._service = Service(self._dealer)
        return await self._service.listen("127.0.0.1:0")

    async def keep_open(
        self,
        player: Player,
        token: str,
        on_join: Callable[[], None],
        on_leave: Callable[[Fault | None], None],
    ) -> None:
        done = self._dealer.done
        while not done.done():
            self._service.issue_token(player, token)
            await first_of([player.connected, done])
            if not player.connected.done():
                return
            on_join()
            await first_of([player.ended, done])
            if done.done():
                player.dismiss()
                await first_of([player.ended], timeout=1)
                return
            on_leave(player.ended.result())
            player.take_back_turns()
            player.expect_stream()

    async def close(self) -> None:
        await self._service.close(grace=1)
