"""Plays finals with the real stages and ranking, and with dice in place of bots."""

from collections import Counter
from itertools import combinations
from typing import NamedTuple

import numpy as np
from simulated import chances, match_sums

from durak_ladder.contest.final import marks
from durak_ladder.contest.final.ranking import Ranking
from durak_ladder.contest.final.stages import Stages, opening_size
from durak_ladder.store.matches.finals import FinalMatch


class Outcome(NamedTuple):
    right: float
    """This share of the prize places went to the right team."""
    covered: float
    """This share of the ranges of ranks hold the true rank."""
    prizes_covered: float
    games: int


def field(teams, seed, spread=150):
    return np.random.default_rng([teams, seed]).normal(1500, spread, teams)


def rolled(match, elo, dice):
    losses = dice.multinomial(match.games, chances(elo[list(match.lineup)]))
    return match._replace(sums=match_sums(match.lineup, losses))


def staged(elo, budget, seed, seats=2, places=5):
    teams, dice, played = len(elo), np.random.default_rng(seed), []
    size = opening_size(budget, teams, seats, 60)
    stages = Stages(str(seed), teams, range(teams), seats, places, size, 60)
    while matches := stages.next_round(played, budget):
        played += [rolled(match, elo, dice) for match in matches]
    return played


def round_robin(elo, budget, seed):
    pairs, dice = list(combinations(range(len(elo)), 2)), np.random.default_rng(seed)
    each = -(-budget // len(pairs))
    return [rolled(FinalMatch(n, 1, pair, each), elo, dice) for n, pair in enumerate(pairs, 1)]


def judged(elo, played, places=5):
    teams = range(len(elo))
    ranking, truth = Ranking(len(elo), teams, played), np.argsort(-elo).tolist()
    order, covered = ranking.order(teams), []
    for place, team in enumerate(order):
        tied = [order.index(other) for other in ranking.tied_with(team, teams)]
        best, worst = place - sum(t < place for t in tied), place + sum(t > place for t in tied)
        covered.append(best <= truth.index(team) <= worst)
    right = np.mean(np.equal(order[:places], truth[:places]))
    games = sum(match.games for match in played)
    return Outcome(right, np.mean(covered), np.mean(covered[:places]), games)


def mean_of(outcomes):
    return Outcome(*np.mean(list(outcomes), axis=0))


def verdict_shares(score, mark=0.5, size=60, crashes=0.0, teams=1000):
    """Judges many teams of one true score. Returns each verdict's share, and the mean games.

    The share `crashes` of a team's matches is lost whole, and it makes up for that in the others.
    """
    dice, shape = np.random.default_rng(size), (teams, marks.MOST_GAMES // size + 1)
    scores = (
        dice.binomial(size, score / (1 - crashes), shape) / size * (dice.random(shape) >= crashes)
    )
    judged = [marks.judge(row, mark, size) for row in scores.tolist()]
    counts = Counter(judgement.passed for judgement in judged)
    shares = {verdict: counts[verdict] / teams for verdict in ("yes", "no", "close")}
    return shares, size * np.mean([judgement.matches for judgement in judged])


def splits_equals(seed):
    """Says whether a final of two equally strong teams wrongly tells them apart."""
    played = staged(np.array([1500, 1500]), 2000, seed)
    return not Ranking(2, [0, 1], played).tied_with(0, [0, 1])
