"""Intervals beside a bot that forfeits 15% of its parts whole. Run it to print the docs' table."""

import json
import math
from itertools import combinations

import numpy as np
import pytest
from simulated import ANCHOR, Simulated
from simulated_runs import FLAKY, Dice, match, sequential, tournament
from support import durak_json

from durak_ladder.ratings.fit import fit
from durak_ladder.ratings.results import Results
from durak_ladder.ratings.sprt import log_likelihood_ratio

EVEN = {FLAKY: 1500, "greedy": 1500}


def field(bots, seed):
    names = [FLAKY, "greedy", *map(str, range(bots - 2))]
    return dict(zip(names, np.random.default_rng(seed).normal(1500, 100, bots), strict=True))


def match_runs(seats, deals, jobs, runs):
    """Yields whether a run had forfeits, and whether each interval held the truth."""
    for seed in range(runs):
        dice = Dice(field(seats, seed), jobs, seed)
        scores, tally = match(dice, deals)
        truth = 1 - dice.true_losses(list(dice.elo))
        held = [score.low <= true <= score.high for score, true in zip(scores, truth, strict=True)]
        yield bool(tally.bots[FLAKY].forfeits), held


def tournament_runs(bots, seats, deals, jobs, runs):
    """The truth is the board of an endless tournament."""
    for seed in range(runs):
        dice, endless = Dice(field(bots, seed), jobs, seed), Results()
        for names in combinations(dice.elo, seats):
            # Its tables weigh next to nothing, once there are others that tell of the same bots.
            games = 10**5 if FLAKY in names else 10**7
            for seat, share in enumerate(dice.true_losses(names)):
                endless.add_deal([(names, [seat])], round(games * share))
        truth = {row.name: row.elo for row in fit(endless).standings}
        ratings, scores = tournament(dice, deals, seats)
        rows = [row for row in ratings.standings if row.name != "greedy"]
        yield scores.forfeits[FLAKY] > 0, [row.low <= truth[row.name] <= row.high for row in rows]


def ranked_ladder(seats, seed):
    ladder = Simulated(seats, 6, seed)
    ladder.whole_forfeits[2] = 0.15
    ladder.play_until(lambda: all(map(ladder.is_ranked, ladder.playing)))
    return ladder


def export_runs(seats, runs):
    """Judges the honest bots, as the ladder's own simulation does."""
    for seed in range(runs):
        ladder, results = ranked_ladder(seats, seed), Results()
        for game in ladder.export():
            players, [seat] = game["players"], game["losers"]
            results.add_deal([(players, [seat])])
            forfeiter = players[seat] if game["end"] == "forfeit" else None
            results.parts.add_ladder_game(players, forfeiter, game["match"])
        rows = [row for row in fit(results).standings if row.name not in ("greedy", "2")]
        held = [row.low <= ladder.elo[int(row.name)] <= row.high for row in rows]
        yield any(forfeited for *_, forfeited in ladder.played), held


def coverage(runs):
    """In the runs that had a forfeit, and in all."""
    forfeited, held = map(np.array, zip(*runs, strict=True))
    return held[forfeited].mean(), held.mean()


@pytest.mark.slow
@pytest.mark.parametrize(
    "runs",
    [lambda: match_runs(2, 100, 2, 200), lambda: tournament_runs(2, 2, 100, 2, 200)],
    ids=["match", "tournament"],
)
def test_intervals_hold_once_one_of_a_few_parts_has_failed(runs):
    assert coverage(runs())[0] >= 0.92


@pytest.mark.slow
@pytest.mark.parametrize(
    "runs",
    [
        lambda: match_runs(2, 300, 24, 150),
        lambda: tournament_runs(5, 3, 25, 2, 60),
        lambda: export_runs(2, 40),
    ],
    ids=["match", "tournament", "export"],
)
def test_intervals_hold_over_many_parts(runs):
    assert 0.92 <= coverage(runs())[1] <= 0.99


@pytest.mark.parametrize("seats", [2, 4])
def test_an_export_is_rated_as_its_ladder_was(seats):
    ladder = ranked_ladder(seats, seed=2)
    assert ladder.board.rows()[2].forfeits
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
        assert not any(bunches.too_few for bunches in tally.bunches().values())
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
        results = Results()
        for leg in range(2):
            for deal in range(500):
                first = deal // 25 * 25
                failed = first in (50, 200, 400)
                results.add_deal([(["a", "b"], [0 if failed else deal % 2])])
                part = first if marked and failed else None
                results.parts.add_local_game("ab", "a" if failed else None, ("", deal, leg), part)
        return fit(results).standings

    assert board(marked=False) == board(marked=True)


def wrong_verdicts(others, runs):
    """Of tests of 0 against 50 Elo that saw a forfeit, and of all. Forfeits included, it is 0."""
    seats = len(others) + 1 if others else 2
    # The chance to lose a game that it plays, at which it loses its even share in all.
    chance = (1 / seats - 0.15) / 0.85
    lead = 400 * math.log10((1 - chance) / chance / (seats - 1))
    elo = {FLAKY: 1500 + lead, "old": 1500} | dict.fromkeys(others, 1500)
    tests = [sequential(Dice(elo, 2, seed), 0, 50) for seed in range(runs)]
    runs = [(bool(tally.bots[FLAKY].forfeits), test.verdict == "H0") for test, tally in tests]
    return [1 - right for right in coverage(runs)]


@pytest.mark.parametrize("others", ["", "ab"])
def test_a_failed_part_weighs_less_in_the_sequential_test_than_its_games(others):
    test, tally = sequential(Dice(EVEN | dict.fromkeys(others, 1500), 2, 1, whole=0.4), 0, 20)
    assert not tally.bunches()[FLAKY].too_few
    assert test.verdict == "H0" and test.llr > log_likelihood_ratio(test.deals, 0, 20) / 5


if __name__ == "__main__":
    for name, runs in {
        "match, 100 deals | 2 | 2": match_runs(2, 100, 2, 2000),
        "match, 100 deals | 4 | 4": match_runs(4, 100, 2, 1000),
        "match, 400 deals | 2 | 8": match_runs(2, 400, 8, 1000),
        "match, 1,200 deals | 2 | 24": match_runs(2, 1200, 24, 500),
        "match, 300 deals | 4 | 24": match_runs(4, 300, 24, 500),
        "tournament of 2, 100 deals | 2 | 2": tournament_runs(2, 2, 100, 2, 2000),
        "tournament of 2, 1,200 deals | 2 | 24": tournament_runs(2, 2, 1200, 24, 500),
        "tournament of 6, 50 deals | 2 | 10": tournament_runs(6, 2, 50, 2, 400),
        "tournament of 6, 25 deals | 4 | 40": tournament_runs(6, 4, 25, 2, 400),
        "export of a ladder of 6 | 2 | 10 or more": export_runs(2, 150),
        "export of a ladder of 6 | 4 | 10 or more": export_runs(4, 150),
    }.items():
        print(f"| {name} |", *map("{:.1%} |".format, coverage(runs)), flush=True)
    for others in ("", "ab"):
        print("wrong verdicts:", *map("{:.1%}".format, wrong_verdicts(others, 200)), flush=True)
