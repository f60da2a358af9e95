"""Tests how often 95% intervals hold the truth. The `intervals` benchmark has the large runs."""

import numpy as np
import pytest
from simulated_coverage import fit_coverage, match_coverage


@pytest.mark.parametrize("effect", ["seat", "bot", "unmirrored"])
@pytest.mark.parametrize("deals", [10, 200])
def test_rating_intervals_cover_the_truth(deals, effect):
    tables = [fit_coverage(seats, bots, deals, effect, 100) for seats, bots in [(2, 4), (4, 5)]]
    reported, independent = np.mean(tables, axis=0)
    assert 0.92 <= reported <= 0.98
    # The deal effects are strong enough to break intervals that ignore them.
    if effect == "seat":
        assert independent > 0.97
    if effect == "bot":
        assert independent < 0.92


@pytest.mark.parametrize("effect", ["seat", "bot", "unmirrored"])
@pytest.mark.parametrize("deals", [10, 200])
@pytest.mark.parametrize("seats", [2, 4])
def test_match_intervals_cover_the_truth(seats, deals, effect):
    assert 0.92 <= match_coverage(seats, deals, effect, runs=800) <= 0.98
