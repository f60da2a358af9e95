"""Simulations of how often intervals and verdicts are right, with dice in place of bots.

The tests run them small, and the `intervals` benchmark runs them large.
"""

from collections import Counter
from itertools import combinations
from random import Random

import numpy as np
from simulated import ANCHOR, Simulated
from simulated_runs import FLAKY, Dice, match, tournament

from durak_ladder.ratings import ELO_PER_LOG
from durak_ladder.ratings.fit import fit
from durak_ladder.ratings.match_intervals import elo_difference, mean_score
from durak_ladder.ratings.sequential import Losses, SequentialTest
from durak_ladder.ratings.sums.by_deal import DealSums
from durak_ladder.ratings.sums.record_file import RecordSums
from durak_rules.records import Result

FAULTY = 2  # On a ladder, this version forfeits whole matches.


def roll_losers(rng, elo, deals, effect):
    """Returns the losing bot of each leg of each deal, as [deals, legs].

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
    """Returns how often a board's intervals hold the truth, and how often the model's own do."""
    rng = np.random.default_rng(1)
    names = [f"bot{index}" for index in range(bots)]
    reported, independent = [], []
    for _ in range(runs):
        truth = rng.normal(0, spread, bots)
        results = DealSums()
        for table in combinations(range(bots), seats):
            players = [names[index] for index in table]
            losers = np.sort(roll_losers(rng, truth[list(table)], deals, effect))
            for legs, count in Counter(map(tuple, losers.tolist())).items():
                results.add_deal([(players, [loser]) for loser in legs], count)
        ratings = fit(results, ("bot0", truth[0]))
        rows = [row for row in ratings.standings if row.name != "bot0"]
        reported += [row.low <= truth[names.index(row.name)] <= row.high for row in rows]
        margins = 1.96 * np.sqrt(ratings.model_covariance.diagonal())
        independent += list(abs(ratings.elo - truth) <= margins)[1:]
    return np.mean(reported), np.mean(independent)


def match_coverage(seats, deals, effect, runs, spread=100):
    """Returns how often a match's interval holds: for the Elo at two seats, or else the score."""
    rng = np.random.default_rng(2)
    held = 0
    for _ in range(runs):
        elo = rng.normal(0, spread, seats)
        won = roll_losers(rng, elo, deals, effect) != 0
        counts, legs = Counter(won.mean(axis=1).tolist()), won.shape[1]
        if seats == 2:
            truth, estimate = elo[0] - elo[1], elo_difference(counts, legs)
        else:
            weights = np.exp(-elo / ELO_PER_LOG)
            truth, estimate = 1 - weights[0] / weights.sum(), mean_score(counts, legs, seats)
        held += estimate.low <= truth <= estimate.high
    return held / runs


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
    """Yields the same as `match_runs`, with the board of an endless tournament as the truth."""
    for seed in range(runs):
        dice, endless = Dice(field(bots, seed), jobs, seed), DealSums()
        for names in combinations(dice.elo, seats):
            # The flaky bot's tables weigh next to nothing, if others tell of the same bots.
            games = 10**5 if FLAKY in names else 10**7
            for seat, share in enumerate(dice.true_losses(names)):
                endless.add_deal([(names, [seat])], round(games * share))
        truth = {row.name: row.elo for row in fit(endless).standings}
        ratings, scores = tournament(dice, deals, seats)
        rows = [row for row in ratings.standings if row.name != "greedy"]
        yield scores.forfeits[FLAKY] > 0, [row.low <= truth[row.name] <= row.high for row in rows]


def ranked_ladder(seats, seed, bots=6, whole_forfeits=0.15):
    ladder = Simulated(seats, bots, seed)
    ladder.whole_forfeits[FAULTY] = whole_forfeits
    ladder.play_until(lambda: all(map(ladder.is_ranked, ladder.playing)))
    return ladder


def export_runs(seats, runs):
    """Yields the same as `match_runs`, for the honest bots in a ladder's export."""
    for seed in range(runs):
        ladder, sums = ranked_ladder(seats, seed), RecordSums()
        for game in ladder.export():
            players, [seat] = tuple(game["players"]), game["losers"]
            forfeiter = players[seat] if game["end"] == "forfeit" else None
            sums.add(Result(players, (seat,), forfeiter=forfeiter, match=(None, game["match"])))
        [results] = sums.finish().values()
        rows = [row for row in fit(results).standings if row.name not in ("greedy", str(FAULTY))]
        held = [row.low <= ladder.elo[int(row.name)] <= row.high for row in rows]
        yield any(forfeited for *_, forfeited in ladder.played), held


def coverage(runs):
    """Returns how often the intervals held in the runs that had a forfeit, and in all runs."""
    forfeited, held = map(np.array, zip(*runs, strict=True))
    return held[forfeited].mean(), held.mean()


def ladder_coverage(seats, bots, runs, whole_forfeits=0.15, settle=True):
    """Returns how often honest bots' intervals hold: once all have a rank, and once settled."""
    ranked, settled = [], []
    for seed in range(runs):
        ladder = ranked_ladder(seats, seed, bots, whole_forfeits)
        honest = ladder.playing - {ANCHOR, FAULTY}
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


def luckiest_copy(seed, copies):
    """Tries out copies of one bot, and returns the ladder and the copy with the highest rating."""
    ladder = Simulated(2, 6, seed)
    ladder.play_until()
    for version in range(7, 7 + copies):
        try_out(ladder, version)
    return ladder, max(range(7, 7 + copies), key=lambda version: ladder.error_of(version)[0])


def verdict(draw, elo1, seats=2):
    test = SequentialTest(0, elo1, seats)
    for _ in range(100_000):
        test.add(draw())
        if test.verdict != "undecided":
            break
    return test.verdict


def wrong_verdicts(seats, true_elo, runs):
    """Returns how often a sequential test of 0 against 30 Elo errs, if one of them is the truth."""
    rng, odds = Random(f"{seats} {true_elo}"), 10 ** (true_elo / 400)

    def draw():
        if seats == 2:
            share = odds / (1 + odds)
            # The deal favours one seat, which is the new bot's in one leg only.
            luck = rng.uniform(-0.4, 0.4)
            won = sum(rng.random() < share + side * luck for side in (1, -1))
            return Losses(2 - won, won)
        chances = [rng.uniform(0, 0.5) for _ in range(seats)]
        return Losses(
            sum(rng.random() < chance / odds for chance in chances),
            sum(rng.random() < chance for chance in chances),
        )

    wrong = "H0" if true_elo else "H1"
    return sum(verdict(draw, 30, seats) == wrong for _ in range(runs)) / runs
