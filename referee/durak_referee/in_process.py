"""Seats that are answered in the referee's own process, without a bot."""

from collections.abc import Awaitable, Callable

from durak_protocol.v1 import referee_pb2 as pb
from durak_referee.dealer import Dealer
from durak_referee.player import Player
from durak_rules import Move, View

Chooser = Callable[[View], Awaitable[Move | None]]
"""Gives a legal move, or None to resign."""


async def answer_turns(player: Player, dealer: Dealer, choose: Chooser) -> None:
    """Plays for `player`, one game at a time, until the dealer is done."""
    dealer.done.add_done_callback(lambda _: player.has_news.set())
    player.tables = 1
    dealer.carry_on()
    while not dealer.done.done():
        if not dealer.batch_for(player):
            player.has_news.clear()
            await player.has_news.wait()
        for turn_id, seat in list(player.owed.items()):
            view = seat.table.position.view(seat.number)
            if move := await choose(view):
                answer = pb.Answer(turn_id=turn_id, move_index=view.legal_moves.index(move))
            else:
                answer = pb.Answer(turn_id=turn_id, resign="left the game")
            dealer.on_reply(player, pb.Reply(answers=[answer]))
