"""Runs at full size the simulations of the final and the audit that the tests run small.

They use the real stages, fit and test for collusion, with dice in place of bots. Every field is
seeded, so the figures do not depend on the machine. The `contest` benchmark compares the final with
a round robin, and measures how many games the audit needs.
"""

from statistics import mean

import numpy as np
from measure import report
from simulated_audits import BONUS, FRIENDS, Field
from simulated_finals import field, judged, splits_equals, staged, verdict_shares

from durak_ladder.contest.final.ranking import Ranking

SEEDS = range(200)


def finals():
    _large_fields()
    _ties()
    _audits()
    _pass_marks()


def _large_fields():
    for seats in (2, 3, 4):
        elo = field(200, seats)
        played = staged(elo, 100_000, seats, seats)
        games = Ranking(200, range(200), played).games[np.argsort(-elo)]
        lower_half, covered = games[100:].mean(), judged(elo, played).covered
        report(f"200 teams, {seats} seats: lower half", lower_half, "games", at_least=200)
        report("  each of the top five", games[:5].mean() / lower_half, "times that", at_least=10)
        report("  ranges that hold the true rank", 100 * covered, "%", at_least=90)


def _ties():
    report("two equal teams are told apart", 100 * mean(map(splits_equals, SEEDS)), "%", at_most=5)


def _pass_marks():
    for name, score, crashes in [
        ("3 points above", 0.53, 0),
        ("3 points below", 0.47, 0),
        ("3 below, by crashes", 0.47, 0.15),
        ("at the mark", 0.5, 0),
        ("20 points above", 0.7, 0),
    ]:
        shares, games = verdict_shares(score, crashes=crashes, teams=20_000)
        wrong = shares["no" if score > 0.5 else "yes"] + shares["no"] * (score == 0.5)
        report(f"pass mark, {name}: close", 100 * shares["close"], "%")
        report("  wrong", 100 * wrong, "%", at_most=5 if score == 0.5 else 1)
        report("  games", games, "games")


def _audits():
    found = mean(Field(8, 3, seed, BONUS).flagged(40_000) == [FRIENDS] for seed in SEEDS)
    report("only the friends are flagged: 8 bots, 40,000 games", 100 * found, "%", at_least=90)
    for bots, seats, games, more in [(6, 4, 12_000, 0), (8, 3, 6000, 20_000)]:
        fields = (Field(bots, seats, seed, styles=0.04) for seed in SEEDS)
        alarms = mean(bool(each.flagged(games, more)) for each in fields)
        name = f"clean fields flagged: {seats} seats, {games:,} + {more:,} games"
        report(name, 100 * alarms, "%", at_most=5)
    found = mean(Field(40, 3, s, BONUS).flagged(20_000, 200_000) == [FRIENDS] for s in SEEDS[:3])
    report("only the friends: 40 bots, 20,000 + 200,000 games", 100 * found, "%", at_least=100)
