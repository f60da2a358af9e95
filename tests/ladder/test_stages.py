"""The final's stages and ranks, in seeded simulation. `make bench ONLY=contest` runs more seeds."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from simulated_finals import field, judged, mean_of, round_robin, staged

from durak_ladder.contest.ranking import Ranking


@pytest.mark.slow
def test_it_finds_the_top_five_as_often_as_a_round_robin_of_eight_times_the_games():
    fields = [(field(40, seed), seed) for seed in range(120)]
    ours = mean_of(judged(elo, staged(elo, 50_000, seed)) for elo, seed in fields)
    theirs = mean_of(judged(elo, round_robin(elo, 400_000, seed)) for elo, seed in fields)
    assert ours.right >= theirs.right > 0.85
    assert min(ours.covered, ours.prizes_covered) >= 0.9
    assert ours.games < 48_000  # so some have stopped early


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_200_teams_share_the_opening_and_the_rest_goes_to_the_top(seats):
    elo = field(200, seats)
    played = staged(elo, 100_000, seats, seats)
    assert all(len(set(match.lineup)) == seats and match.games <= 60 for match in played)
    assert len(set(Counter(e for m in played if m.round == 1 for e in m.lineup).values())) == 1
    games = Ranking(200, range(200), played).games[np.argsort(-elo)]
    assert games[:5].mean() > 10 * games[100:].mean() > 2000
    outcome = judged(elo, played)
    assert outcome.games <= 100_000 and outcome.covered >= 0.9


def test_a_small_field_all_meets_before_any_pair_meets_again():
    played = staged(np.full(9, 1500), 9000, seed=1)
    assert {tuple(match.lineup) for match in played[:36]} == set(combinations(range(9), 2))


def test_an_easy_final_ends_long_before_its_budget():
    elo = np.array([1200, 1500, 1800])
    outcome = judged(elo, staged(elo, 10**6, seed=1), places=3)
    assert outcome.right == 1 and outcome.games < 1000


def test_equals_tie_although_it_looks_again_and_again():
    finals = [staged(np.array([1500, 1500]), 2000, seed) for seed in range(60)]
    split = [played for played in finals if not Ranking(2, [0, 1], played).tied_with(0, [0, 1])]
    assert len(split) <= 3


@pytest.mark.parametrize(("teams", "seats", "budget"), [(2, 2, 4), (5, 3, 16), (7, 4, 99)])
def test_the_smallest_budgets_are_kept_and_everybody_plays(teams, seats, budget):
    played = staged(field(teams, 1), budget, 1, seats)
    assert sum(match.games for match in played) <= budget
    assert all(match.games % seats == 0 for match in played)
    assert {entry for match in played for entry in match.lineup} == set(range(teams))
