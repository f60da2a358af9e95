"""How often the 95% intervals hold the truth. Run this file as a script for the full table."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from durak_ladder.ratings.fit import fit
from durak_ladder.ratings.paired import ELO_PER_LOG, elo_difference, mean_score
from durak_ladder.ratings.results import Results

EFFECTS = ["seat", "bot", "none", "unmirrored"]


def play(rng, elo, deals, effect):
    """The losing bot of each leg of each deal, as [deals, legs].

    The bot with the most Gumbel noise less strength loses, which gives the model's chances
    exactly. Most legs reuse their deal's noise: by seat (good cards, which mirroring cancels), or
    by bot (a deal that suits its style, which mirroring repeats).
    """
    seats = len(elo)
    legs = 1 if effect == "unmirrored" else seats
    noise = rng.gumbel(size=(deals, legs, seats))
    if effect in ("seat", "bot"):
        turn = np.arange(legs)[:, None] * (effect == "seat")
        shared = rng.gumbel(size=(deals, seats))[:, (np.arange(seats) + turn) % seats]
        noise = np.where(rng.random((deals, legs, 1)) < 0.7, shared, noise)
    return (noise - elo / ELO_PER_LOG).argmax(axis=2)


def fit_coverage(seats, bots, deals, effect, runs, spread=100):
    """The share of intervals that hold the truth: those reported, and the model's own."""
    rng = np.random.default_rng(1)
    names = [f"bot{index}" for index in range(bots)]
    reported, independent = [], []
    for _ in range(runs):
        truth = rng.normal(0, spread, bots)
        results = Results()
        for table in combinations(range(bots), seats):
            players = [names[index] for index in table]
            losers = np.sort(play(rng, truth[list(table)], deals, effect))
            for legs, count in Counter(map(tuple, losers.tolist())).items():
                results.add_deal([(players, [loser]) for loser in legs], count)
        ratings = fit(results, anchor=("bot0", truth[0]))
        rows = [row for row in ratings.standings if row.name != "bot0"]
        reported += [row.low <= truth[names.index(row.name)] <= row.high for row in rows]
        margins = 1.96 * np.sqrt(ratings.model_covariance.diagonal())
        independent += list(abs(ratings.elo - truth) <= margins)[1:]
    return np.mean(reported), np.mean(independent)


def match_coverage(seats, deals, effect, runs, spread=100):
    """The same for a match: of the Elo difference at two seats, and of the score at more."""
    rng = np.random.default_rng(2)
    held = 0
    for _ in range(runs):
        elo = rng.normal(0, spread, seats)
        won = play(rng, elo, deals, effect) != 0
        counts, legs = Counter(won.mean(axis=1).tolist()), won.shape[1]
        if seats == 2:
            truth, estimate = elo[0] - elo[1], elo_difference(counts, legs)
        else:
            weights = np.exp(-elo / ELO_PER_LOG)
            truth, estimate = 1 - weights[0] / weights.sum(), mean_score(counts, legs, seats)
        held += estimate.low <= truth <= estimate.high
    return held / runs


@pytest.mark.parametrize("effect", ["seat", "bot", "unmirrored"])
@pytest.mark.parametrize("deals", [10, 200])
@pytest.mark.parametrize(("seats", "bots"), [(2, 4), (4, 5)])
def test_rating_intervals_cover_the_truth(seats, bots, deals, effect):
    reported, independent = fit_coverage(seats, bots, deals, effect, runs=250)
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


if __name__ == "__main__":
    print("| interval | spread | seats | bots | deals |", " | ".join(EFFECTS), "|")
    for spread, seats, bots in [(100, 2, 2), (100, 2, 4), (100, 4, 4), (100, 4, 5), (400, 2, 4)]:
        for deals in (10, 200):
            row = (fit_coverage(seats, bots, deals, e, 1500, spread)[0] for e in EFFECTS)
            print(
                f"| rating | {spread} | {seats} | {bots} | {deals} |", *map("{:.1%} |".format, row)
            )
    for spread, seats in [(100, 2), (100, 4), (400, 2)]:
        for deals in (10, 200):
            row = (match_coverage(seats, deals, e, 4000, spread) for e in EFFECTS)
            print(
                f"| match | {spread} | {seats} | {seats} | {deals} |", *map("{:.1%} |".format, row)
            )
