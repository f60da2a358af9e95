"""Finds pairs that lose less at one table than their games apart predict.

It is a score test: the rating model gains a bonus for one pair, while all ratings are free to move.
"""

from collections.abc import Collection, Sequence
from itertools import combinations
from random import Random
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from durak_ladder.ratings import model, sums
from durak_ladder.ratings.fit import PRIOR_PRECISION
from durak_ladder.ratings.losses import WHOLE_LOSS
from durak_ladder.ratings.sample import Floats, Indexes, Sample, total

FALSE_ALARMS = 0.025
"""For each table size, of which there are two."""
HARMLESS = 0.02
"""Honest styles can suit each other enough to spare a pair this share of their table's losses."""
SOUGHT = 0.3
"""A bonus in log odds. At three seats, it takes a pair's 67% of the losses to 60%."""
LEAST_INFORMATION = 5.0
_CHUNK = 1000

Pair = tuple[int, int]
"""Version ids, in rising order."""


class Evidence(NamedTuple):
    pair: Pair
    games: int
    lost: float
    """The share of their table's losses that fell to the two."""
    surplus: float
    """How many losses fewer that is than the fit of all games expects."""
    information: float
    z: float
    """By how many standard errors their bonus is above a harmless one."""

    @property
    def expected(self) -> float:
        """What `lost` would be without the bonus."""
        lost = min(max(self.lost, 0.5 / self.games), 1 - 0.5 / self.games)
        odds = lost / (1 - lost) * np.exp(min(self.surplus / self.information, 20))
        return float(odds / (1 + odds))


class Findings(NamedTuple):
    flagged: list[Evidence]
    others: list[Evidence]
    detectable: float | None
    """The share of the losses at which two average bots, with the median of games together, would
    be flagged half the time."""


def examine(matches: Sequence[bytes], seats: int, pairs: Collection[Pair]) -> Findings:
    """`matches` holds the sums of each. A pair is flagged only if chance fits none so well."""
    summed = sums.split(sums.rows_of(matches, seats), seats)
    # Forfeits come in bunches, and say nothing of how bots play together.
    lineups, losses = summed.lineups.T, (summed.losses / WHOLE_LOSS - summed.forfeits).T
    counted, flagged = losses.sum(axis=0) > 0, []
    bar = NormalDist().inv_cdf(1 - FALSE_ALARMS / max(1, len(pairs)))
    while True:
        tested = _tested(lineups[:, counted], losses[:, counted], pairs) if counted.any() else []
        telling = [found for found in tested if found.information >= LEAST_INFORMATION]
        top = max(telling, key=lambda found: found.z, default=None)
        if top is None or top.z < bar:
            break
        # Their games are set aside, or they would make the rest look like helpers of each other.
        for found in telling:
            if found.z >= max(bar, top.z - 1):  # among four bots, the other two fit just as well
                flagged.append(found)
                counted &= np.isin(lineups, found.pair).sum(axis=0) < 2
    known = [found.information for found in tested] + [found.information for found in flagged]
    information = float(np.median(known + [0] * (len(pairs) - len(known)) or [0]))
    if information < LEAST_INFORMATION:
        return Findings(flagged, tested, None)
    bonus = bar / information**0.5
    return Findings(flagged, tested, float(1 / (1 + (seats - 2) / 2 * np.exp(bonus))) - HARMLESS)


def _tested(ids: Indexes, losses: Floats, pairs: Collection[Pair]) -> list[Evidence]:
    versions, lineups = np.unique(ids, return_inverse=True)
    size, lineups, games = len(versions), lineups.reshape(ids.shape), losses.sum(axis=0)
    sample, precision = Sample(size, lineups, games, losses), np.full(size, PRIOR_PRECISION)
    theta = model.strengths(sample, precision, np.zeros(size))
    chances, _ = model.evaluate(sample, theta, precision)
    covariance = model.independent_covariance(sample, chances, precision)

    # A row for each two seats of each match.
    two = np.array(list(combinations(range(len(lineups)), 2)))
    seated = np.repeat((two[:, :, None] == np.arange(len(lineups))).any(axis=1), len(games), axis=0)
    codes = np.sort(lineups[two], axis=1).transpose(0, 2, 1).reshape(-1, 2) @ [size, 1]
    bots, chance, lost = (np.tile(a.T, (len(two), 1)) for a in (lineups, chances, losses))
    games, share = np.tile(games, len(two)), (chance * seated).sum(axis=1)
    met, which = np.unique(codes, return_inverse=True)
    played, observed, expected, information = (
        total(which, values, len(met))
        for values in (
            games,
            (lost * seated).sum(axis=1),
            games * share,
            games * share * (1 - share),
        )
    )
    # What a change of ratings could explain as well is no evidence.
    overlap = games[:, None] * chance * (seated - share[:, None])
    for first in range(0, len(met), _CHUNK):
        at, count = (first <= which) & (which < first + _CHUNK), min(_CHUNK, len(met) - first)
        cells: Indexes = np.add((which[at, None] - first) * size, bots[at])
        shared = total(cells, overlap[at], count * size).reshape(count, size)
        information[first : first + count] -= ((shared @ covariance) * shared).sum(axis=1)
    information = np.maximum(information, 1e-9)
    usual = expected / played
    harmless = HARMLESS / np.maximum(usual * (1 - usual), HARMLESS)  # as a bonus
    z = _surprise(played, observed, expected - harmless * information, information)
    found = zip(versions[met // size].tolist(), versions[met % size].tolist(), strict=True)
    figures = np.array([observed / played, expected - observed, information, z]).T.tolist()
    return [
        Evidence(pair, round(count), *rest)
        for pair, count, rest in zip(found, played.tolist(), figures, strict=True)
        if pair in pairs
    ]


def _surprise(games: Floats, lost: Floats, expected: Floats, variance: Floats) -> Floats:
    """In standard errors, by the deviance: a plain ratio overrates upsets at lopsided tables."""
    deviance = np.zeros_like(games)
    for seen, due in ((lost, expected), (games - lost, games - expected)):
        deviance += 2 * seen * np.log(np.maximum(seen, 1e-9) / np.maximum(due, 1e-9))
    scale = expected * (1 - expected / games) / variance
    surprise: Floats = np.sign(expected - lost) * np.sqrt(np.maximum(deviance * scale, 0))
    return surprise


def follow_ups(
    findings: Findings,
    pairs: Collection[Pair],
    sides: dict[int, int],
    seats: int,
    count: int,
    rng: Random,
) -> list[list[int]]:
    """Line-ups for the pairs that are likeliest to be helpers: twice together, and once apart."""
    likely = dict.fromkeys(rng.sample(sorted(pairs), len(pairs)), 0.0)
    for found in (found for found in findings.others if found.pair in likely):
        likely[found.pair] = SOUGHT * found.surplus - SOUGHT**2 * found.information / 2
    for found in findings.flagged:
        likely.pop(found.pair, None)
    lineups = []
    for pair in sorted(likely, key=likely.__getitem__, reverse=True)[:count] * count:
        for lineup in (list(pair), list(pair), [rng.choice(pair)]):
            taken = {sides[version] for version in pair}
            for version in rng.sample(sorted(sides), len(sides)):
                if len(lineup) < seats and sides[version] not in taken:
                    lineup.append(version)
                    taken.add(sides[version])
            lineups += [sorted(lineup)] if len(lineup) == seats else []
        if len(lineups) >= count:
            break
    return lineups[:count]
