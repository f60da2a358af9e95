"""Simulates a ladder among faulty bots and cunning owners. Run it to print the docs' tables."""

import sys
from itertools import combinations

import numpy as np
import pytest
from simulated import ANCHOR, Simulated

from durak_ladder.ratings.fit import fit
from durak_ladder.ratings.results import Results

FAULTY = 2


def coverage(seats, bots, runs, whole_forfeits=0.15, settle=True):
    """How often honest bots' intervals hold the truth: once all have a rank, and once settled."""
    ranked, settled = [], []
    for seed in range(runs):
        ladder = Simulated(seats, bots, seed)
        ladder.whole_forfeits[FAULTY] = whole_forfeits
        honest = ladder.playing - {ANCHOR, FAULTY}
        ladder.play_until(lambda ladder=ladder: all(map(ladder.is_ranked, ladder.playing)))
        ranked += map(ladder.error_of, honest)
        if settle:
            ladder.play_until(lambda ladder=ladder, honest=honest: ladder.are_settled(honest))
        settled += map(ladder.error_of, honest)
    return [np.mean([abs(error) <= margin for error, margin in at]) for at in (ranked, settled)]


def try_out(ladder, version, settled=False):
    """Plays a copy of an average bot until it has a rank, and returns the Elo that luck gave it."""
    ladder.elo[version] = 1500
    ladder.playing.add(version)
    ladder.play_until(lambda: not settled and ladder.is_ranked(version))
    ladder.playing.remove(version)
    return ladder.error_of(version)[0]


def gain_of_the_luckiest(seats, seed, copies=30, afresh=True):
    """Once it is back with a rank, and at rest."""
    ladder = Simulated(seats, 6, seed)
    ladder.play_until()
    for version in range(7, 7 + copies):
        try_out(ladder, version)
    luckiest = max(range(7, 7 + copies), key=lambda version: ladder.error_of(version)[0])
    if afresh:
        ladder.fresh_after[luckiest] = ladder.matches
    return try_out(ladder, luckiest), try_out(ladder, luckiest, settled=True)


def gain_of_starting_again(seats, seed, tries=30, wanted=25):
    """Of an owner who starts afresh until a first rank is `wanted` Elo too high."""
    ladder = Simulated(seats, 6, seed)
    ladder.play_until()
    for _ in range(tries):
        ladder.fresh_after[7] = ladder.matches
        if (gain := try_out(ladder, 7)) > wanted:
            break
    return gain, try_out(ladder, 7, settled=True)


def circle(scissors):
    """Each of three styles scores 70% against the next. Ann has all the `scissors` bots."""
    beats = {("rock", "scissors"), ("scissors", "paper"), ("paper", "rock")}
    bots = [("greedy", ""), ("rock", "rock"), ("paper", "paper")]
    bots += [(f"scissors {number}", "scissors") for number in range(1, scissors + 1)]
    results = Results()
    for (one, style), (other, other_style) in combinations(bots, 2):
        if style != other_style:
            wins = 5000 + 2000 * (((style, other_style) in beats) - ((other_style, style) in beats))
            results.add_deal([([one, other], [1])], wins)
            results.add_deal([([one, other], [0])], 10_000 - wins)
    return {row.name: round(row.elo) for row in fit(results).standings}


@pytest.mark.slow
@pytest.mark.parametrize("seats", [2, 3, 4])
def test_intervals_hold_beside_a_bot_that_forfeits_whole_matches(seats):
    ranked, _ = coverage(seats, bots=6, runs=120, settle=False)
    assert 0.92 <= ranked <= 0.98


@pytest.mark.slow
def test_the_luckiest_of_many_copies_gains_nothing_by_coming_back():
    def gain(afresh):
        return np.mean([gain_of_the_luckiest(2, seed, 10, afresh)[0] for seed in range(12)])

    assert abs(gain(afresh=True)) < 10 and gain(afresh=False) > 15


def _print_coverage():
    for bots, runs in ((6, 150), (20, 40)):
        for seats in (2, 3, 4):
            cells = [*coverage(seats, bots, runs), *coverage(seats, bots, runs, whole_forfeits=0)]
            print(f"| {bots} | {seats} |", *map("{:.1%} |".format, cells), flush=True)


def _print_gains(runs=60):
    for name, gain in {
        "the luckiest of 30, if it kept its games": lambda *a: gain_of_the_luckiest(*a, 30, False),
        "the luckiest of 30": gain_of_the_luckiest,
        "starting again until lucky": gain_of_starting_again,
    }.items():
        gains = np.array([gain(2, seed) for seed in range(runs)])
        cells = map("{:+.0f} ± {:.0f} |".format, gains.mean(0), 2 * gains.std(0) / runs**0.5)
        print(f"| {name} |", *cells, flush=True)
    print(circle(1), circle(3), sep="\n")


if __name__ == "__main__":
    {"coverage": _print_coverage, "owners": _print_gains}[sys.argv[1]]()
