"""Newton's step without a matrix, for pools too large to have a cell for each pair."""

import numpy as np

from durak_ladder.ratings.model import TOLERANCE
from durak_ladder.ratings.sample import Floats, Sample

# A rough step will do, as the next one mends it.
_RESIDUAL_LEFT = 1e-5


def sparse_step(sample: Sample, chances: Floats, precision: Floats, slope: Floats) -> Floats:
    """By conjugate gradients. It needs a prior, and keeps the mean of θ that the prior weighs."""
    expected = sample.games * chances
    own = sample.by_bot(expected) + precision
    diagonal = own - sample.by_bot(expected * chances)

    def centred(values: Floats) -> Floats:
        return values - float(precision @ values / precision.sum())

    def curvature_times(values: Floats) -> Floats:
        table_means = np.einsum("sc,sc->c", chances, values.take(sample.lineups))
        return own * values - sample.by_bot(expected * table_means)

    step, residual = np.zeros_like(slope), slope
    direction = centred(residual / diagonal)
    size = float(residual @ direction)
    enough = max(_RESIDUAL_LEFT * size, TOLERANCE / 100)
    for _ in range(sample.bots):
        if size <= enough:
            break
        bent = curvature_times(direction)
        length = size / (direction @ bent)
        step, residual = step + length * direction, residual - length * bent
        scaled = centred(residual / diagonal)
        size, before = float(residual @ scaled), size
        direction = scaled + size / before * direction
    return step
