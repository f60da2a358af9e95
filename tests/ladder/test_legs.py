"""Tests which deals of a record file count as lacking legs."""

import json

import pytest

from durak_ladder.ratings.sums.record_file import PlayedLegs
from durak_rules.deals import seating_for
from durak_rules.records import parse_result

SEEDS = [str(number) for number in range(30)]
each_table = pytest.mark.parametrize("bots", ["ba", "cab", "bdac"])


def run(bots, deals, legs=None, seed="s", mirrored=True, **fields):
    return [
        {"players": [bots[bot] for bot in seating_for(seed, deal, leg, len(bots), mirrored)]}
        | {"losers": [0], "seed": seed, "deal": deal, "leg": leg, **fields}
        for deal in deals
        for leg in legs or range(len(bots) if mirrored else 1)
    ]


def incomplete(games):
    legs = PlayedLegs()
    for game in games:
        players, _, _, origin, *_ = parse_result(json.dumps(game))
        if origin:
            legs.add(players, origin)
    return legs.count_incomplete_deals()


@each_table
def test_only_the_deals_that_lack_any_leg_are_counted(bots):
    whole = run(bots, range(5))
    assert incomplete(whole) == incomplete(whole * 2) == 0
    assert [incomplete(whole[:n] + whole[n + 1 :]) for n in range(len(whole))] == [1] * len(whole)
    assert incomplete(whole + run(bots, [5, 7], [0]) + run(bots, [6], [1])) == 3


@each_table
def test_first_legs_alone_are_told_from_a_run_that_was_not_mirrored(bots):
    for seed in SEEDS:
        assert incomplete(run(bots, range(20), [0], seed)) == 20
        for deals in (range(1), range(2), range(3), range(20), [1], [3, 8]):
            assert incomplete(run(bots, deals, seed=seed, mirrored=False)) == 0


def test_a_tournament_that_has_just_begun_a_line_up_is_known_by_its_earlier_ones():
    for seed in SEEDS:
        assert incomplete(run("ab", range(3), seed=seed) + run("ac", [3], [0], seed)) == 1
        once = {"seed": seed, "mirrored": False}
        assert incomplete(run("ab", range(3), **once) + run("ac", [3], **once)) == 0


def test_a_deal_that_a_stand_in_played_too_counts_once():
    new, old = ["new", "x", "y"], ["old", "x", "y"]
    assert incomplete(run(new, range(4), [0, 1]) + run(old, range(3), [0, 1])) == 4
    assert incomplete(run(new, range(4)) + run(old, range(4), [0])) == 4


def test_joined_files_of_one_seed_are_not_taken_for_a_stopped_run():
    for seed in SEEDS:
        whole, once = run("ab", range(3), seed=seed), {"seed": seed, "mirrored": False}
        assert incomplete(whole + run("ab", range(30), **once)) == 0
        assert incomplete(whole + run(["human", "a"], [0], **once)) == 0
        assert incomplete(run("ab", range(9), **once) + run("ba", range(9), **once)) == 0


@pytest.mark.parametrize(
    "fields", [{"match": 7}, {"seed": None}, {"deal": 10**30}, {"deal": -1}, {"leg": 99}]
)
def test_games_of_a_ladder_or_of_unclear_origin_are_left_alone(fields):
    games = run("ab", range(20), [1])
    assert (incomplete(games), incomplete([game | fields for game in games])) == (20, 0)
