"""Estimates what each parameter's values are worth, from the scores of a tuning's candidates."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from durak_ladder.local.tuning.folder import Round
from durak_ladder.local.tuning.ranges import Template, Value
from durak_ladder.ratings import ELO_PER_LOG, Z95

PRIOR_ELO = 400.0
"""Effects are taken to be of about this size at most, which lets a fit work with few games."""


class Effect(NamedTuple):
    """The Elo of a band of values, relative to the band that holds the pick."""

    band: str
    elo: float
    low: float
    high: float
    games: int


def effects(
    template: Template, rounds: Sequence[Round], pick: Sequence[Value], games_each: int
) -> list[list[Effect]]:
    """Fits the sum of an effect for each parameter's band, and one for each round's deals."""
    *starts, size = accumulate((len(each.bands) for each in template.ranges), initial=0)

    def columns(values: Sequence[Value]) -> list[int]:
        bands = zip(starts, template.ranges, values, strict=True)
        return [start + each.band_of(value) for start, each, value in bands]

    in_band = np.array([[np.eye(size)[columns(v)].sum(axis=0) for v in r.values] for r in rounds])
    scores = np.array([r.scores for r in rounds])
    # Half a game on each side keeps the Elo of a clean sweep finite.
    elo = ELO_PER_LOG * np.log((scores * games_each + 0.5) / ((1 - scores) * games_each + 0.5))
    design = (in_band - in_band.mean(axis=1, keepdims=True)).reshape(-1, size)
    gains = (elo - elo.mean(axis=1, keepdims=True)).ravel()
    fitted, _, rank, _ = np.linalg.lstsq(design, gains)
    # The noise of coin flips counts as one more residual, in case there are none.
    scatter = np.sum((gains - design @ fitted) ** 2) + 4 * ELO_PER_LOG**2 / games_each
    noise = scatter / (len(gains) - len(rounds) - rank + 1)
    covariance = np.linalg.inv(design.T @ design / noise + np.eye(size) / PRIOR_ELO**2)
    fitted, tries = covariance @ design.T @ gains / noise, in_band.sum(axis=(0, 1))

    def effect(band: str, column: int, picked: int) -> Effect:
        contrast = np.eye(size)[column] - np.eye(size)[picked]
        gain, margin = contrast @ fitted, Z95 * np.sqrt(contrast @ covariance @ contrast)
        return Effect(band, gain, gain - margin, gain + margin, int(tries[column]) * games_each)

    return [
        [effect(band, column, picked) for column, band in enumerate(each.bands, start)]
        for start, each, picked in zip(starts, template.ranges, columns(pick), strict=True)
    ]
