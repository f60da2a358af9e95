import asyncio
import struct
from random import Random

from durak_protocol.v1 import referee_pb2 as pb
from durak_referee.player import Player
from durak_referee.result import BotReport
from durak_referee.table import Deal, Table
from durak_rules.deals import deck_for, turn_seeds


def test_turns_carry_their_seeds_through_a_long_game_and_can_be_asked_again():
    def sent(player):
        [turn] = pb.PlayResponse.FromString(player.next_batch(None)).batch.turns
        return turn

    async def play():
        players, rng, seeds = [Player(BotReport()) for _ in range(3)], Random(1), []
        table = Table(Deal("s", 5, 1, deck_for("s", 5), (0, 1, 2)), 1, players)
        while not table.position.outcome:
            seat = table.seats[table.position.to_move]
            seat.ask()
            first = sent(seat.player)
            seat.player.take_back_turns()
            again = sent(seat.player)
            assert again.id == first.id + 1
            again.id = first.id
            assert again == first
            seat.player.owed.clear()
            seeds += [first.random_seed] * (seat.number == 0)
            table.position.play(rng.choice(table.position.legal_moves[-2:]))
        return seeds

    seeds = asyncio.run(play())
    assert len(seeds) > 70  # more than are made at first
    assert struct.pack(f"<{len(seeds)}I", *seeds) == turn_seeds("s", 5, 1, 0, len(seeds))
