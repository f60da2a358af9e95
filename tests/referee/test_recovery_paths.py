"""The dealer under random faults of all its bots, in any order, without processes."""

import asyncio
from collections import Counter
from random import Random

import pytest

from durak_protocol.v1 import referee_pb2 as pb
from durak_referee.dealer import Dealer
from durak_referee.player import Player
from durak_referee.result import BotReport, Cause, Fault
from durak_referee.spec import MatchSpec

DEALS = 12


async def play_with_faults(seed):
    rng, games, faults = Random(seed), [], Counter()
    players = [Player(BotReport()) for _ in range(rng.choice([2, 3, 4]))]
    spec = MatchSpec((), str(seed), range(DEALS), mirrored=False, tables=rng.choice([1, 3, 12]))
    dealer = Dealer(spec, 0, players, games.append)
    rates = [rng.choice([0, 0.003, 0.02, 0.2]) for _ in players]
    for _ in range(100_000):
        if dealer.done.done():
            return players, games, faults
        place = rng.randrange(len(players))
        player = players[place]
        if player.given_up:
            continue
        if rng.random() < rates[place]:
            faults[place] += 1
            dealer.drop(player, Fault(Cause.CRASHED, "by chance"))
            player.expect_stream()
        elif not player.connected.done():
            player.tables = DEALS
            player.connected.set_result(None)
            dealer.on_hello(player)
        else:
            dealer.batch_for(player)
            assert len(player.owed) <= 1 or not player.recovery.strikes
            some = rng.sample(list(player.owed), rng.randint(0, len(player.owed)))
            answers = [pb.Answer(turn_id=turn_id, move_index=0) for turn_id in some]
            dealer.on_reply(player, pb.Reply(answers=answers))
    raise AssertionError("the bots wait for each other")


@pytest.mark.parametrize("first_seed", [0, 100])
def test_every_game_ends_and_a_fault_costs_only_its_own_bot(first_seed):
    recovered = 0
    for seed in range(first_seed, first_seed + 100):
        players, games, faults = asyncio.run(play_with_faults(seed))
        assert sorted(game.deal for game in games) == list(range(DEALS))
        lost = Counter(game.seating[game.outcome.losers[0]] for game in games if game.fault)
        for place, player in enumerate(players):
            if not player.given_up:
                # To fail again while the guilty turn is sought is the same fault.
                charged = lost[place] + len(player.recovery.unpaid)
                assert faults[place] / 2 <= charged <= faults[place], seed
                recovered += bool(lost[place])
    assert recovered > 30
