"""Rates a ladder's pool: thousands of bots, in matches whose games each had their own deal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from durak_ladder.ratings import bunching, folding, graph, model
from durak_ladder.ratings.fit import BASE_ELO, PRIOR_PRECISION, Ratings
from durak_ladder.ratings.model import sparse_step
from durak_ladder.ratings.paired import ELO_PER_LOG, Z95
from durak_ladder.ratings.sample import Floats, Indexes, Sample, total

# Those who played last join the bots that must be compared, up to this many in all.
KEPT = 300


class Totals(NamedTuple):
    """Sums over the matches of each line-up. The line-up is the last axis, oldest first."""

    lineups: Indexes  # [seats] the bots' numbers, all different
    matches: Floats
    games: Floats
    losses: Floats  # [seats]
    products: Floats  # [pairs of seats] the products of their losses within a game
    forfeits: Floats  # [seats]
    forfeit_squares: Floats  # [seats] forfeits² / games of a match


class Pool(NamedTuple):
    """A fit. The arrays have an entry for each bot."""

    strengths: Floats
    elo: Floats
    margins: Floats
    games: Floats
    forfeits: Floats
    bunching: Floats
    kept: Indexes
    ratings: Ratings
    """Of the kept bots, with their numbers for names."""


def fit_pool(totals: Totals, compared: Sequence[int], anchor: int, start: Floats) -> Pool:
    """`start` guesses each bot's strength: a good guess saves time, and changes nothing else."""
    lineups, seats, size = totals.lineups, len(totals.lineups), len(start)
    matches, games, forfeits, squares = (
        total(lineups, np.broadcast_to(values, lineups.shape), size)
        for values in (totals.matches, totals.games, totals.forfeits, totals.forfeit_squares)
    )
    bunched = bunching.estimate(matches, games, forfeits, squares)
    weights = bunching.weight(bunched[lineups].sum(axis=0), seats)
    sample = Sample(size, lineups, weights * totals.games, weights * totals.losses)
    # Its prior weighs less along with its games, or it would lift a bot that forfeits.
    precision = PRIOR_PRECISION * bunching.weight(bunched, seats)
    start = start - precision @ start / precision.sum()
    theta = model.strengths(sample, precision, start, sparse_step)

    chances, _ = model.evaluate(sample, theta, precision)
    pairs, rates = folding.seat_pairs(seats), forfeits / np.maximum(games, 1)
    information = np.array([sample.games * chances[i] * chances[j] for i, j in pairs])
    noise = _scatter(totals, chances)
    at = np.flatnonzero(weights < 1)
    seated = lineups[:, at]
    bunches = bunching.noise(bunched[seated], rates[seated], chances[:, at], pairs)
    noise[:, at] = weights[at] ** 2 * (noise[:, at] + totals.games[at] * bunches)

    kept = _kept(lineups, size, [anchor, *compared])
    origin = (kept == anchor) * 1.0 if games[anchor] else np.full(len(kept), 1 / len(kept))
    spread = folding.spread(folding.Links(lineups, information, noise), precision, kept, origin)
    elo = BASE_ELO + ELO_PER_LOG * (theta - origin @ theta[kept])
    names = list(map(str, kept.tolist()))
    hubs = [""] * (len(spread.met) - len(kept))
    groups = [list(filter(None, group)) for group in graph.groups(names + hubs, spread.met)]
    ratings = Ratings(
        names=names,
        elo=elo[kept],
        covariance=ELO_PER_LOG**2 * spread.covariance,
        model_covariance=ELO_PER_LOG**2 * spread.model_covariance,
        games=games[kept].astype(int).tolist(),
        groups=list(filter(None, groups)),
        anchors=[str(anchor)] if games[anchor] else [],
    )
    margins = Z95 * ELO_PER_LOG * np.sqrt(spread.variances)
    return Pool(theta, elo, margins, games, forfeits, bunched, kept, ratings)


def _scatter(totals: Totals, chances: Floats) -> Floats:
    """Σ (losses - chances)(losses - chances)ᵀ over a line-up's games, as links between seats."""
    halves = totals.losses - totals.games / 2 * chances
    crossed = [
        halves[i] * chances[j] + halves[j] * chances[i] for i, j in folding.seat_pairs(len(chances))
    ]
    return np.array(crossed, np.float64) - totals.products


def _kept(lineups: Indexes, size: int, needed: Sequence[int]) -> Indexes:
    columns = lineups.shape[1]
    latest = np.full(size, -1)
    for seated in lineups:
        np.maximum.at(latest, seated, np.arange(columns))
    latest[needed] = columns
    return np.sort(np.argsort(-latest, kind="stable")[: max(KEPT, len(set(needed)))])
