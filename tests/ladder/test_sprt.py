"""Tests the sequential test. The published ratios are fishtest's, on inputs from fastchess."""

import json
from statistics import mean

import pytest
from simulated_coverage import verdict, wrong_verdicts
from support import EXAMPLES

from durak_ladder.ratings.sequential import Losses, log_likelihood_ratio

PAIRS = [Losses(2 - won, won) for won in (0, 0.5, 1, 1.5, 2)]


@pytest.mark.parametrize(
    "case", json.loads((EXAMPLES / "ratings.json").read_text())["sprt"]["cases"]
)
def test_the_ratio_matches_the_published_figures(case):
    deals = dict(zip(PAIRS, case["counts"], strict=True))
    llr = log_likelihood_ratio(deals, case["elo0"], case["elo1"])
    assert llr == pytest.approx(case["llr"], abs=1e-4)


@pytest.mark.parametrize(
    ("always", "expected"),
    [(Losses(1, 1), "H0"), (Losses(0, 2), "H1"), (Losses(2, 0), "H0")],
    ids=["identical bots", "a clean sweep", "no game won"],
)
def test_it_ends_when_every_deal_goes_the_same_way(always, expected):
    assert verdict(lambda: always, elo1=10) == expected


@pytest.mark.slow
@pytest.mark.parametrize("true_elo", [0, 30])
def test_it_errs_about_one_time_in_twenty(true_elo):
    rate = mean(wrong_verdicts(seats, true_elo, runs=400) for seats in (2, 4))
    assert 0.02 <= rate <= 0.06
