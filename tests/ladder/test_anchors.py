"""Tests fits that have several anchors."""

import math

import pytest

from durak_ladder.ratings.fit import MAX_ANCHOR_GAP, fit
from durak_ladder.ratings.sums.by_deal import DealSums
from durak_referee.errors import ArenaError


def duels(*scores):
    results = DealSums()
    for one, other, won, lost in scores:
        results.add_deal([([one, other], [1])], won)
        results.add_deal([([one, other], [0])], lost)
    return results


def rows(ratings):
    return {row.name: row for row in ratings.standings}


def test_a_bot_between_two_anchors_is_expected_to_score_what_it_did():
    results = duels(("x", "a", 700, 300), ("x", "b", 200, 300), ("a", "b", 90, 10))
    a, b, x = map(rows(fit(results, ("a", 1000), ("b", 1400), prior=False)).get, "abx")
    assert (a.elo, b.elo) == (1000, 1400)
    assert [a.high - a.low, b.high - b.low] == pytest.approx([0, 0], abs=1e-3)
    scores = [1 / (1 + 10 ** ((elo - x.elo) / 400)) for elo in (1000, 1400)]
    assert 1000 * scores[0] + 500 * scores[1] == pytest.approx(900)


def test_equal_anchors_are_like_one_bot_that_played_all_their_games():
    split = rows(
        fit(duels(("x", "a", 60, 40), ("x", "b", 90, 60)), ("a", 0), ("b", 0), prior=False)
    )
    one = rows(fit(duels(("x", "a", 150, 100)), ("a", 0), prior=False))["x"]
    assert (split["x"].low, split["x"].high) == pytest.approx((one.low, one.high))
    assert (split["a"].best_rank, split["a"].worst_rank) == (2, 3)


def test_anchors_join_groups_that_never_met():
    ratings = fit(duels(("x", "a", 3, 1), ("y", "b", 1, 3)), ("a", 0), ("b", 900), prior=False)
    gap = 400 * math.log10(3)
    assert [rows(ratings)[name].elo for name in "xy"] == pytest.approx([gap, 900 - gap])
    assert len(ratings.groups) == 1


@pytest.mark.parametrize("prior", [True, False])
def test_anchors_may_contradict_the_games_up_to_a_limit(prior):
    results = duels(("a", "x", 10**4, 1), ("x", "b", 10**4, 1))
    x = rows(fit(results, ("a", 0), ("b", MAX_ANCHOR_GAP), prior=prior))["x"]
    assert x.elo == pytest.approx(MAX_ANCHOR_GAP / 2, abs=1)
    with pytest.raises(ArenaError, match="4,000 Elo apart"):
        fit(results, ("a", 0), ("b", MAX_ANCHOR_GAP + 1), prior=prior)
