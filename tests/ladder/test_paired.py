import json
import math
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from durak_ladder.ratings.match_intervals import elo_difference, mean_score

PUBLISHED = json.loads((Path(__file__).parents[1] / "examples/ratings.json").read_text())

matches = st.dictionaries(
    st.sampled_from([0.0, 0.25, 0.5, 0.75, 1.0]),
    st.integers(1, 5) | st.integers(1, 10**8),
    min_size=1,
)


@pytest.mark.parametrize("case", PUBLISHED["paired_elo"]["cases"])
def test_the_elo_difference_matches_the_published_figures(case):
    elo = elo_difference({half / 4: count for half, count in enumerate(case["counts"])}, 2)
    assert round(elo.value, 2) == case["elo"]
    assert round((elo.high - elo.low) / 2, 2) == case["margin"]


@given(matches)
def test_a_score_lies_in_its_interval_between_zero_and_one(counts):
    score = mean_score(counts, 2, 2)
    assert 0 <= score.low <= score.value <= score.high <= 1
    assert score.low < score.high


@given(matches)
def test_an_elo_difference_is_open_only_beyond_a_sweep_and_flips_with_the_bots(counts):
    elo = elo_difference(counts, 2)
    assert elo.low < elo.value < elo.high
    assert (elo.low == -math.inf, elo.high == math.inf) == ({*counts} == {0}, {*counts} == {1})
    other = elo_difference({1 - score: count for score, count in counts.items()}, 2)
    assert (-other.high, -other.value, -other.low) == pytest.approx(
        (elo.low, elo.value, elo.high), abs=0.01
    )


@pytest.mark.parametrize("seats", [2, 3, 4])
@pytest.mark.parametrize("mirrored", [True, False])
@pytest.mark.parametrize("result", [0.0, 1.0])
def test_one_deal_is_never_significant(seats, mirrored, result):
    score = mean_score({result: 1}, seats if mirrored else 1, seats)
    assert score.low < 1 - 1 / seats < score.high


def test_a_sweep_grows_more_convincing_with_its_length():
    one, ten, many = (elo_difference({1.0: deals}, 2) for deals in (1, 10, 1000))
    assert one.low < 0 < ten.low < many.low
    assert 0 < one.value < ten.value < many.value


def test_a_sweep_rates_above_the_same_match_with_one_draw():
    assert elo_difference({1.0: 50}, 2).value > elo_difference({1.0: 49, 0.75: 1}, 2).value


def test_identical_bots_get_an_interval_that_narrows_but_stays_open():
    few, many = elo_difference({0.5: 5}, 2), elo_difference({0.5: 1000}, 2)
    assert few.value == many.value == 0
    assert few.high > 100
    assert 0.5 < many.high < 2


def test_deals_won_whole_say_less_than_deals_that_are_split():
    whole, split = mean_score({0.0: 50, 1.0: 50}, 2, 2), mean_score({0.0: 5, 0.5: 90, 1.0: 5}, 2, 2)
    assert whole.high - whole.low > 2.5 * (split.high - split.low)


@pytest.mark.parametrize("counts", [{}, Counter({0.5: 0}), {2.0: 1}, {0.5: 3, 1.0: -1}])
def test_counts_that_are_no_match_are_refused(counts):
    with pytest.raises(ValueError, match="deal"):
        elo_difference(counts, 2)


def test_a_match_can_be_scored_without_loading_numpy():
    code = (
        "import sys, durak_ladder.ratings.match_intervals, durak_ladder.ratings.sums.by_deal;"
        "sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
