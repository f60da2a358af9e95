"""The dealer under random faults of all its bots, in any order, without processes."""

from collections import Counter
from random import Random

import pytest
from support import owed_ids

from durak_referee.play.dealer import Dealer
from durak_referee.play.player import Player
from durak_referee.play.table import seeded_deals
from durak_referee.result import Cause, Fault
from durak_referee.spec import PlaySettings

DEALS = 12


def play_with_faults(seed):
    rng, games, faults = Random(seed), [], Counter()
    players = [Player() for _ in range(rng.choice([2, 3, 4]))]
    deals = seeded_deals(str(seed), range(DEALS), len(players))
    dealer = Dealer(players, deals, PlaySettings(tables=rng.choice([1, 3, 12])), games.append)
    rates = [rng.choice([0, 0.003, 0.02, 0.2]) for _ in players]
    started = set()
    for _ in range(100_000):
        if dealer.is_done:
            return players, games, faults
        index = rng.randrange(len(players))
        player = players[index]
        if player.given_up:
            continue
        if rng.random() < rates[index]:
            faults[index] += 1
            dealer.drop(player, Fault(Cause.CRASHED, "by chance"), index in started)
            started.discard(index)
        elif index not in started:
            player.tables = DEALS
            started.add(index)
            dealer.carry_on()
        else:
            list(dealer.turns_for(player) or [])
            assert player.owed <= 1 or not player.recovery.strikes
            some = rng.sample(owed_ids(player), rng.randint(0, player.owed))
            assert not dealer.take_answers(player, [(turn_id, 0) for turn_id in some])
    raise AssertionError("the bots wait for each other")


@pytest.mark.parametrize("first_seed", [0, 100])
def test_every_game_ends_and_a_fault_costs_only_its_own_bot(first_seed):
    recovered = 0
    for seed in range(first_seed, first_seed + 100):
        players, games, faults = play_with_faults(seed)
        assert sorted(game.deal for game in games) == list(range(DEALS))
        lost = Counter(game.seating[game.outcome.losers[0]] for game in games if game.fault)
        for index, player in enumerate(players):
            if not player.given_up:
                # To fail again while the guilty turn is sought is the same fault.
                charged = lost[index] + len(player.recovery.unpaid)
                assert faults[index] / 2 <= charged <= faults[index], seed
                recovered += bool(lost[index])
    assert recovered > 30
