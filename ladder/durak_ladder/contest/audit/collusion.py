"""Finds pairs of bots that lose less at one table than their games apart predict.

This is a score test: the rating model gains a bonus for one pair, while all ratings are free to
move. It cannot judge a pair that has few games together, or one that is never apart.
"""

from collections.abc import Collection, Sequence
from itertools import combinations
from random import Random
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from durak_ladder.ratings import model
from durak_ladder.ratings.fit import PRIOR_PRECISION
from durak_ladder.ratings.model import Floats, Indexes, LineupGames, sum_by
from durak_ladder.ratings.sums import by_lineup
from durak_ladder.ratings.sums.losses import WHOLE_LOSS

FALSE_ALARM_RATE = 0.025
"""The rate is for one table size. Over both, a clean field is flagged under one time in twenty."""
HARMLESS_SHARE = 0.02
"""Honest styles can suit each other enough to spare a pair this share of their table's losses."""
SOUGHT_BONUS = 0.3
"""In log odds, this bonus takes a pair from 67% of the losses at three seats to 60%."""
LEAST_INFORMATION = 5.0
_CHUNK = 1000

Pair = tuple[int, int]
"""A pair is two version ids, in rising order."""


class Evidence(NamedTuple):
    pair: Pair
    games: int
    lost: float
    """The two bots took this share of their table's losses."""
    surplus: float
    """They lost this many games fewer than the fit of all games expects."""
    information: float
    z: float
    """Their bonus is this many standard errors above a harmless one."""

    @property
    def expected(self) -> float:
        """Returns what `lost` would be without the bonus."""
        lost = min(max(self.lost, 0.5 / self.games), 1 - 0.5 / self.games)
        odds = lost / (1 - lost) * np.exp(min(self.surplus / self.information, 20))
        return float(odds / (1 + odds))


class Examination(NamedTuple):
    flagged: list[Evidence]
    others: list[Evidence]
    detectable: float | None
    """At this share of the losses, a typical pair of average bots is flagged half the time."""


def examine(matches: Sequence[bytes], seats: int, pairs: Collection[Pair]) -> Examination:
    """Tests the pairs on these matches' sums, and flags those that chance does not explain."""
    summed = by_lineup.unpack_rows(matches, seats)
    # Forfeits come in bunches, and say nothing of how bots play together.
    lineups, losses = summed.lineups.T, (summed.losses / WHOLE_LOSS - summed.forfeits).T
    counted, flagged = losses.sum(axis=0) > 0, []
    threshold = NormalDist().inv_cdf(1 - FALSE_ALARM_RATE / max(1, len(pairs)))
    while True:
        tested = _test_pairs(lineups[:, counted], losses[:, counted], pairs)
        informative = [found for found in tested if found.information >= LEAST_INFORMATION]
        top = max(informative, key=lambda found: found.z, default=None)
        if top is None or top.z < threshold:
            break
        # Set a flagged pair's games aside, or its victims would seem to help each other elsewhere.
        # Among four bots the other two fit just as well, so pairs near the top are flagged too.
        for found in informative:
            if found.z >= max(threshold, top.z - 1):
                flagged.append(found)
                counted &= np.isin(lineups, found.pair).sum(axis=0) < 2
    known = [found.information for found in tested] + [found.information for found in flagged]
    information = float(np.median(known + [0] * (len(pairs) - len(known)) or [0]))
    if information < LEAST_INFORMATION:
        return Examination(flagged, tested, None)
    share = 1 / (1 + (seats - 2) / 2 * np.exp(threshold / information**0.5))
    return Examination(flagged, tested, float(share) - HARMLESS_SHARE)


def _test_pairs(ids: Indexes, losses: Floats, pairs: Collection[Pair]) -> list[Evidence]:
    if not ids.size:
        return []
    versions, lineups = np.unique(ids, return_inverse=True)
    size, lineups, games = len(versions), lineups.reshape(ids.shape), losses.sum(axis=0)
    sample, precision = LineupGames(size, lineups, games, losses), np.full(size, PRIOR_PRECISION)
    theta = model.strengths(sample, precision, np.zeros(size))
    chances, _ = model.evaluate(sample, theta, precision)
    covariance = model.independent_covariance(sample, chances, precision)

    # The arrays get a row for every two seats of every match.
    seat_pairs = np.array(list(combinations(range(len(lineups)), 2)))
    in_pair = (seat_pairs[:, :, None] == np.arange(len(lineups))).any(axis=1)
    seated = np.repeat(in_pair, len(games), axis=0)
    pair_ids = np.sort(lineups[seat_pairs], axis=1).transpose(0, 2, 1).reshape(-1, 2) @ [size, 1]
    bots, chance, lost = (np.tile(a.T, (len(seat_pairs), 1)) for a in (lineups, chances, losses))
    games, share = np.tile(games, len(seat_pairs)), (chance * seated).sum(axis=1)
    met, which = np.unique(pair_ids, return_inverse=True)
    played = sum_by(which, games, len(met))
    observed = sum_by(which, (lost * seated).sum(axis=1), len(met))
    expected = sum_by(which, games * share, len(met))
    information = sum_by(which, games * share * (1 - share), len(met))
    # What a change of ratings could explain as well is no evidence.
    overlap = games[:, None] * chance * (seated - share[:, None])
    for first in range(0, len(met), _CHUNK):
        at, count = (first <= which) & (which < first + _CHUNK), min(_CHUNK, len(met) - first)
        cells: Indexes = np.add((which[at, None] - first) * size, bots[at])
        shared = sum_by(cells, overlap[at], count * size).reshape(count, size)
        information[first : first + count] -= ((shared @ covariance) * shared).sum(axis=1)
    information = np.maximum(information, 1e-9)
    usual = expected / played
    harmless_bonus = HARMLESS_SHARE / np.maximum(usual * (1 - usual), HARMLESS_SHARE)
    z = _z_scores(played, observed, expected - harmless_bonus * information, information)
    found = zip(versions[met // size].tolist(), versions[met % size].tolist(), strict=True)
    figures = np.array([observed / played, expected - observed, information, z]).T.tolist()
    return [
        Evidence(pair, round(count), *rest)
        for pair, count, rest in zip(found, played.tolist(), figures, strict=True)
        if pair in pairs
    ]


def _z_scores(games: Floats, lost: Floats, expected: Floats, variance: Floats) -> Floats:
    """Computes z from the deviance, because a plain ratio overrates upsets at lopsided tables."""
    deviance = np.zeros_like(games)
    for seen, due in ((lost, expected), (games - lost, games - expected)):
        deviance += 2 * seen * np.log(np.maximum(seen, 1e-9) / np.maximum(due, 1e-9))
    scale = expected * (1 - expected / games) / variance
    z: Floats = np.sign(expected - lost) * np.sqrt(np.maximum(deviance * scale, 0))
    return z


def follow_up_lineups(
    examination: Examination,
    pairs: Collection[Pair],
    sides: dict[int, int],
    seats: int,
    count: int,
    rng: Random,
) -> list[list[int]]:
    """Returns line-ups that test the most suspicious pairs: twice together, and once apart."""
    likely = dict.fromkeys(rng.sample(sorted(pairs), len(pairs)), 0.0)
    for found in (found for found in examination.others if found.pair in likely):
        likely[found.pair] = SOUGHT_BONUS * found.surplus - SOUGHT_BONUS**2 * found.information / 2
    for found in examination.flagged:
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
