"""Tests intervals and verdicts beside a bot that forfeits whole parts."""

import json

import pytest
from simulated import ANCHOR
from simulated_coverage import (
    FAULTY,
    coverage,
    export_runs,
    match_runs,
    ranked_ladder,
    tournament_runs,
)
from simulated_runs import FLAKY, Dice, match, sequential, tournament
from support import durak_json

from durak_ladder.ratings.fit import fit
from durak_ladder.ratings.sequential import log_likelihood_ratio
from durak_ladder.ratings.sums.by_deal import DealSums

EVEN = {FLAKY: 1500, "greedy": 1500}


@pytest.mark.slow
@pytest.mark.parametrize(
    "runs",
    [lambda: match_runs(2, 50, 2, 200), lambda: tournament_runs(2, 2, 50, 2, 150)],
    ids=["match", "tournament"],
)
def test_intervals_hold_once_one_of_a_few_parts_has_failed(runs):
    assert coverage(runs())[0] >= 0.92


@pytest.mark.slow
@pytest.mark.parametrize(
    "runs",
    [
        lambda: match_runs(2, 300, 24, 100),
        lambda: tournament_runs(5, 3, 25, 2, 60),
        lambda: export_runs(2, 25),
    ],
    ids=["match", "tournament", "export"],
)
def test_intervals_hold_over_many_parts(runs):
    assert 0.92 <= coverage(runs())[1] <= 0.99


@pytest.mark.parametrize("seats", [2, 4])
def test_an_export_is_rated_as_its_ladder_was(seats):
    ladder = ranked_ladder(seats, seed=2)
    assert ladder.board.rows()[FAULTY].forfeits
    games = "\n".join(map(json.dumps, ladder.export()))
    for row in durak_json("rate", "-", input=games)["standings"]:
        elo, margin = ladder.board.rating_of(
            ANCHOR if row["name"] == "greedy" else int(row["name"])
        )
        assert row["elo"] == pytest.approx(elo, abs=0.02)
        assert row["high"] - row["elo"] == pytest.approx(margin, abs=0.02)


def test_scattered_forfeits_count_much_as_other_losses_do():
    def width(**forfeits):
        [score, _], tally = match(Dice(EVEN, 2, 0, whole=0, **forfeits), 1000)
        assert not any(bunches.too_few for bunches in tally.forfeit_stats().values())
        return score.high - score.low

    assert width(scattered=0.15) == pytest.approx(width(), rel=0.15)


def test_a_bot_that_always_fails_is_judged_once_it_has_had_enough_parts():
    few, many = (tournament(Dice(EVEN, jobs, 0, whole=1), 125, 2)[0] for jobs in (2, 10))
    assert (few.unsure, few.standings[0].worst_rank) == ([FLAKY], 2)
    assert (many.unsure, many.standings[0].worst_rank) == ([], 1)
    test, _ = sequential(Dice(EVEN, 2, 0, whole=1), 0, 10)
    assert test.verdict == "H0" and 400 < test.deals.total() <= 500


def test_forfeits_that_name_no_part_are_bunched_by_their_rows():
    def board(marked):
        results = DealSums()
        for leg in range(2):
            for deal in range(500):
                first = deal // 25 * 25
                failed = first in (50, 200, 400)
                results.add_deal([(["a", "b"], [0 if failed else deal % 2])])
                part = first if marked and failed else None
                results.forfeits.add_local_game(
                    "ab", "a" if failed else None, ("", deal, leg), part
                )
        return fit(results).standings

    assert board(marked=False) == board(marked=True)


@pytest.mark.parametrize("others", ["", "ab"])
def test_a_failed_part_weighs_less_in_the_sequential_test_than_its_games(others):
    test, tally = sequential(Dice(EVEN | dict.fromkeys(others, 1500), 2, 1, whole=0.4), 0, 20)
    assert not tally.forfeit_stats()[FLAKY].too_few
    assert test.verdict == "H0" and test.llr > log_likelihood_ratio(test.deals, 0, 20) / 5
