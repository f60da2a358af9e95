"""Tests the final's stages and ranks in simulation. `make bench ONLY=finals` runs more seeds."""

from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest
from ladders import add_bot, result_of, schedule
from simulated_finals import field, judged, mean_of, round_robin, splits_equals, staged

from durak_ladder.contest.final.forecast import Paces
from durak_ladder.contest.final.ranking import APART, SETTLED, Ranking
from durak_ladder.store.bots import entry_choice, versions


def test_it_finds_the_top_five_far_more_often_than_a_round_robin():
    fields = [(field(40, seed), seed) for seed in range(12)]
    ours = mean_of(judged(elo, staged(elo, 20_000, seed)) for elo, seed in fields)
    theirs = mean_of(judged(elo, round_robin(elo, 20_000, seed)) for elo, seed in fields)
    assert ours.right > theirs.right + 0.15
    assert min(ours.covered, ours.prizes_covered) >= 0.9


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_all_teams_share_the_opening_and_the_rest_goes_to_the_top(seats):
    elo = field(80, seats)
    played = staged(elo, 40_000, seats, seats)
    assert all(len(set(match.lineup)) == seats and match.games <= 60 for match in played)
    assert len(set(Counter(e for m in played if m.round == 1 for e in m.lineup).values())) == 1
    games = Ranking(80, range(80), played).games[np.argsort(-elo)]
    assert games[:5].mean() > 10 * games[40:].mean() > 2000
    outcome = judged(elo, played)
    assert outcome.games <= 40_000 and outcome.covered >= 0.9


def test_a_small_field_all_meets_before_any_pair_meets_again():
    played = staged(np.full(9, 1500), 9000, seed=1)
    assert {tuple(match.lineup) for match in played[:36]} == set(combinations(range(9), 2))


def test_an_easy_final_ends_long_before_its_budget():
    elo = np.array([1200, 1500, 1800])
    outcome = judged(elo, staged(elo, 10**6, seed=1), places=3)
    assert outcome.right == 1 and outcome.games < 1000


def test_equals_tie_although_it_looks_again_and_again():
    assert sum(splits_equals(seed) for seed in range(20)) <= 1


@pytest.mark.parametrize(("teams", "seats", "budget"), [(2, 2, 4), (5, 3, 16), (7, 4, 99)])
def test_the_smallest_budgets_are_kept_and_everybody_plays(teams, seats, budget):
    played = staged(field(teams, 1), budget, 1, seats)
    assert sum(match.games for match in played) <= budget
    assert all(match.games % seats == 0 for match in played)
    assert {entry for match in played for entry in match.lineup} == set(range(teams))


@pytest.mark.parametrize("ladder", ["sqlite"], indirect=True)
@pytest.mark.parametrize(("teams", "seats", "budget"), [(40, 2, 50_000), (40, 4, 20_000)])
def test_the_forecast_of_precision_comes_true(ladder, teams, seats, budget):
    with ladder.store.read() as db:
        paces = Paces(db, [versions.find_version(db, "greedy")] * teams, seats, 5)
    forecast = paces.forecast(budget, 60, slots=1)
    margins, gaps = [], []
    for seed in range(5):
        ranking = Ranking(teams, range(teams), staged(field(teams, seed), budget, seed, seats))
        margins.append(np.median(ranking.margins))
        pairs = pairwise(ranking.order(range(teams))[:6])
        gaps += [APART * ranking.errors[pair] for pair in pairs if ranking.leads[pair] < SETTLED]
    assert np.median(margins) == pytest.approx(forecast.margin, rel=0.3)
    assert np.median(gaps) == pytest.approx(forecast.gap, rel=0.4)


def test_the_forecast_of_time_follows_the_think_times_of_the_entries(ladder):
    add_bot(ladder, "ann", "slow")
    add_bot(ladder, "bob", "quick")
    fixture = schedule(ladder, ["slow", "quick"], games=60)
    result = result_of(fixture)
    for report, seconds in zip(result.bots, (60, 6), strict=True):
        report.start_seconds, report.awaited_seconds = 0.5, 0.5 + seconds
    ladder.finish([(fixture, result)])
    with ladder.store.read() as db:
        paces = Paces(db, list(entry_choice.entries(db).values()), 2, 1)
    forecast = paces.forecast(60_000, 60, slots=4)
    # One after the other, the two take 1.1 s a game, and their starts 1.1 s a match.
    assert forecast.most_seconds == pytest.approx((66_000 + 1100) / 4)
    assert 0.6 * forecast.most_seconds < forecast.least_seconds < forecast.most_seconds
    middle = (forecast.least_seconds + forecast.most_seconds) / 2
    assert paces.games_in(middle, 60, slots=4) == 60_000
