"""Tests a ladder's ratings among faulty bots and cunning owners, with dice in place of bots."""

from itertools import combinations

import numpy as np
import pytest
from simulated_coverage import ladder_coverage, luckiest_copy, try_out

from durak_ladder.ratings.fit import fit
from durak_ladder.ratings.sums.by_deal import DealSums


@pytest.mark.slow
def test_intervals_hold_beside_a_bot_that_forfeits_whole_matches():
    ranked = [ladder_coverage(seats, bots=6, runs=40, settle=False)[0] for seats in (2, 3, 4)]
    assert 0.92 <= np.mean(ranked) <= 0.98


@pytest.mark.slow
def test_the_luckiest_of_many_copies_gains_nothing_by_coming_back():
    with_its_games, afresh = [], []
    for seed in range(12):
        ladder, luckiest = luckiest_copy(seed, copies=10)
        with_its_games.append(try_out(ladder, luckiest))
        ladder.fresh_after[luckiest] = ladder.matches
        afresh.append(try_out(ladder, luckiest))
    assert abs(np.mean(afresh)) < 10 and np.mean(with_its_games) > 15


def circle(scissors):
    """Rates three styles that each score 70% against the next. One owner has all the scissors."""
    beats = {("rock", "scissors"), ("scissors", "paper"), ("paper", "rock")}
    bots = [("greedy", ""), ("rock", "rock"), ("paper", "paper")]
    bots += [(f"scissors {number}", "scissors") for number in range(1, scissors + 1)]
    results = DealSums()
    for (one, style), (other, other_style) in combinations(bots, 2):
        if style != other_style:
            wins = 5000 + 2000 * (((style, other_style) in beats) - ((other_style, style) in beats))
            results.add_deal([([one, other], [1])], wins)
            results.add_deal([([one, other], [0])], 10_000 - wins)
    return {row.name: round(row.elo) for row in fit(results).standings}


def test_copies_of_one_style_gain_nothing_but_part_two_equal_rivals():
    assert set(circle(scissors=1).values()) == {1500}
    elo = circle(scissors=3)
    assert (elo["rock"], elo["scissors 1"], elo["paper"]) == (1547, 1500, 1453)
