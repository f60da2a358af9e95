"""The Bradley-Terry model for any number of seats, in natural-log units.

Seat i loses with chance exp(-θᵢ) / Σ exp(-θⱼ). `precision` is that of the normal prior on
each θ, and 0 for no prior.

Newton's step without a matrix, for pools too large to have a cell for each pair.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

import numpy as np

from durak_ladder.ratings.sample import Deals, Floats, Sample

# The weight of the model's variance, in upsets: between two even bots, that of 4 × PADDING deals.
# Set by simulation, for 95% coverage at ten deals a line-up.
PADDING = 0.3

TOLERANCE = 1e-9
_MAX_STEPS = 200
_MAX_STRIDE = 2.0

Stepper = Callable[[Sample, Floats, Floats, Floats], Floats]
"""Finds Newton's step from the sample, the chances, the precision and the slope."""


def dense_step(sample: Sample, chances: Floats, precision: Floats, slope: Floats) -> Floats:
    step = np.linalg.solve(_curvature(_links(sample, chances), precision), slope)
    return centred(np.asarray(step, np.float64), precision)


def tied_step(
    tied: Sequence[int], sample: Sample, chances: Floats, precision: Floats, slope: Floats
) -> Floats:
    """A step that keeps the differences between the `tied` bots."""
    step = _inverse(_curvature(_links(sample, chances), precision), tied) @ slope
    return centred(step, precision)


def centred(values: Floats, precision: Floats) -> Floats:
    """Less their mean, as the prior weighs it."""
    return values - float(_centre(precision) @ values)


def strengths(
    sample: Sample, precision: Floats, start: Floats, stepper: Stepper = dense_step
) -> Floats:
    """The most probable θ, by Newton's method. It must exist."""
    theta = start
    chances, cost = evaluate(sample, theta, precision)
    for _ in range(_MAX_STEPS):
        slope = sample.by_bot(sample.games * chances - sample.losses) - precision * theta
        step = stepper(sample, chances, precision, slope)
        if step @ slope < TOLERANCE:
            return theta + step
        # Lopsided results flatten the likelihood, and a full step then overshoots.
        step *= min(1.0, _MAX_STRIDE / np.abs(step).max())
        ceiling = cost * (1 + 1e-12)  # leaves room for rounding
        while (trial := evaluate(sample, theta + step, precision))[1] > ceiling:
            step /= 2
        theta = theta + step
        chances, cost = trial
    raise ArithmeticError("the ratings did not converge")


def covariances(
    deals: Deals,
    theta: Floats,
    precision: Floats,
    tied: Sequence[int],
    weights: Floats,
    bunches: Floats,
) -> tuple[Floats, Floats]:
    """The covariance of θ clustered by deal, and the one that takes games as independent.

    Both hold only for differences between strengths. Those between `tied` bots are given.
    Each column's games count by its weight, and `bunches` holds the links that bunched forfeits
    add to the noise.
    """
    sample = deals.sample
    chances, _ = evaluate(sample, theta, precision)
    links = _links(sample.weighted(weights), chances)
    model = _inverse(_curvature(links, precision), tied)
    # At most as much padding as if all the games of a deal were one game.
    per_deal = sample.games_played() / np.maximum(deals.played(), 1)
    links *= padding(difference_variances(model))
    links *= np.maximum.outer(per_deal, per_deal)
    noise = _scatter(deals, chances, weights)
    noise += laplacian(links + bunches)
    noise[np.diag_indices_from(noise)] += precision
    return model @ noise @ model, model


def independent_covariance(sample: Sample, chances: Floats, precision: Floats) -> Floats:
    """Of differences between strengths, if the model holds exactly."""
    return _inverse(_curvature(_links(sample, chances), precision), ())


def padding(variances: Floats) -> Floats:
    """The share of the model's variance to add to the scatter, for differences this uncertain.

    The scatter between deals is too small where few deals, or few upsets, decide a difference:
    the fit bends towards them.
    """
    return np.minimum(PADDING * variances, 1)


def difference_variances(covariance: Floats) -> Floats:
    """The variance of each rating minus each other."""
    own = covariance.diagonal()
    return np.maximum(own[:, None] + own - 2 * covariance, 0)


def relative(covariance: Floats, origin: Floats) -> Floats:
    """The covariance of the strengths minus their mean weighted by `origin`."""
    shifted = covariance - origin @ covariance
    shifted -= (shifted @ origin)[:, None]
    return (shifted + shifted.T) / 2


def evaluate(sample: Sample, theta: Floats, precision: Floats) -> tuple[Floats, float]:
    """Each seat's chance to lose, and the negative log posterior."""
    logs = theta[sample.lineups]
    np.subtract(logs.min(axis=0), logs, out=logs)
    cost = (precision * theta) @ theta / 2 - (sample.losses * logs).sum()
    chances = np.exp(logs, out=logs)
    sums = chances.sum(axis=0)
    chances /= sums
    return chances, float(cost + (sample.games * np.log(sums)).sum())


def laplacian(links: Floats) -> Floats:
    """The matrix of the form Σ linkᵢⱼ (xᵢ - xⱼ)², over pairs. Links to oneself drop out."""
    matrix = -links
    np.fill_diagonal(matrix, 0)
    np.fill_diagonal(matrix, -matrix.sum(axis=1))
    return matrix


def by_pair(sample: Sample, values: Iterable[Floats]) -> Floats:
    """Sums values that are given for each pair of seats, by the two bots that sit there."""
    links = np.zeros(sample.bots**2)
    for (one, other), row in zip(combinations(sample.lineups, 2), values, strict=True):
        np.add.at(links, one * sample.bots + other, row)
    square = links.reshape(sample.bots, -1)
    return square + square.T


def _links(sample: Sample, chances: Floats) -> Floats:
    """How much the games say about each pair's difference."""
    return by_pair(sample, (sample.games * one * other for one, other in combinations(chances, 2)))


def _centre(precision: Floats) -> Floats:
    weights = precision if precision.any() else np.ones_like(precision)
    return weights / float(weights.sum())


def _curvature(links: Floats, precision: Floats) -> Floats:
    curvature = laplacian(links)
    curvature[np.diag_indices_from(curvature)] += precision
    # Games say nothing about the pool's mean. This term pins it, and changes no difference.
    centre = _centre(precision)
    curvature += np.outer(len(links) * centre, centre)
    return curvature


def _inverse(curvature: Floats, tied: Sequence[int]) -> Floats:
    """Within the changes that move all the `tied` bots alike."""
    if len(tied) < 2:
        return np.asarray(np.linalg.inv(curvature), np.float64)
    changes = np.eye(len(curvature))
    changes[tied, tied[0]] = 1
    changes = np.delete(changes, tied[1:], axis=1)
    inverse = changes @ np.linalg.solve(changes.T @ curvature @ changes, changes.T)
    return np.asarray(inverse, np.float64)


def _scatter(deals: Deals, chances: Floats, weights: Floats) -> Floats:
    """The sum over deals of the outer product of (losses - expected losses)."""
    sample = deals.sample
    scatter = np.zeros((sample.bots, sample.bots))
    surprises = weights * (sample.losses - sample.games * chances)
    for members in deals.batches():
        summed = members.sum_of(surprises)
        first, second = members.pairs()
        terms = summed[first] * (summed / deals.count[members.kinds])[second]
        np.add.at(scatter.ravel(), members.bots[first] * sample.bots + members.bots[second], terms)
    return scatter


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
