"""Runs the audit's real test for collusion, with dice in place of bots."""

from itertools import combinations
from random import Random

import numpy as np
from simulated import chances, match_sums

from durak_ladder.contest.audit import collusion
from durak_ladder.contest.audit.report import ROUND_MATCHES

FRIENDS = (0, 1)
# At three seats, two equals then take 60% of the losses in place of 67%.
BONUS = np.log((2 / 1) / (0.6 / 0.4))


class Field:
    def __init__(self, bots, seats, seed, bonus=0.0, styles=0.0):
        """`styles` is the spread of the bonuses that honest pairs have."""
        self.seats, self.rng, self.dice = seats, Random(seed), np.random.default_rng(seed)
        self.elo = self.dice.normal(1500, 150, bots)
        self.pairs = set(combinations(range(bots), 2))
        self.bonuses = {pair: self.dice.normal(0, styles) for pair in sorted(self.pairs)}
        if bonus:
            self.elo[list(FRIENDS)], self.bonuses[FRIENDS] = 1500, bonus
        self.matches = []

    def play(self, lineup):
        odds = chances(self.elo[lineup])
        for one, other in combinations(range(self.seats), 2):
            odds[[one, other]] *= np.exp(-self.bonuses[lineup[one], lineup[other]])
        self.matches.append(match_sums(lineup, self.dice.multinomial(60, odds / odds.sum())))

    def flagged(self, ladder_games, more_games=0):
        bots = range(len(self.elo))
        for _ in range(ladder_games // 60):
            self.play(sorted(self.rng.sample(bots, self.seats)))
        examination = collusion.examine(self.matches, self.seats, self.pairs)
        sides = {bot: bot for bot in bots}
        for _ in range(more_games // 60 // ROUND_MATCHES):
            for lineup in collusion.follow_up_lineups(
                examination, self.pairs, sides, self.seats, ROUND_MATCHES, self.rng
            ):
                self.play(lineup)
            examination = collusion.examine(self.matches, self.seats, self.pairs)
        return [found.pair for found in examination.flagged]
