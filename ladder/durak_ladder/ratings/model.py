"""The Bradley-Terry model for any number of seats, in natural-log units.

Seat i loses with chance exp(-θᵢ) / Σ exp(-θⱼ). `precision` is that of the normal prior on
each θ, and 0 for no prior.
"""

import numpy as np

from durak_ladder.ratings.sample import Floats, Sample

# The weight of the model's variance, in upsets: between two even bots, that of 4 × PADDING deals.
# Set by simulation, for 95% coverage at ten deals a line-up.
PADDING = 0.3

_TOLERANCE = 1e-9
_MAX_STEPS = 200
_MAX_STRIDE = 2.0


def strengths(sample: Sample, precision: float) -> Floats:
    """The most probable θ, with mean 0, by Newton's method. It must exist."""
    theta = np.zeros(len(sample.names))
    chances, cost = _evaluate(sample, theta, precision)
    for _ in range(_MAX_STEPS):
        slope = sample.by_bot(sample.games * chances - sample.losses) - precision * theta
        step = np.linalg.solve(_curvature(_links(sample, chances), precision), slope)
        step -= step.mean()
        if step @ slope < _TOLERANCE:
            return theta + step
        # Lopsided results flatten the likelihood, and a full step then overshoots.
        step *= min(1.0, _MAX_STRIDE / np.abs(step).max())
        ceiling = cost * (1 + 1e-12)  # leaves room for rounding
        while (trial := _evaluate(sample, theta + step, precision))[1] > ceiling:
            step /= 2
        theta = theta + step
        chances, cost = trial
    raise ArithmeticError("the ratings did not converge")


def covariances(sample: Sample, theta: Floats, precision: float) -> tuple[Floats, Floats]:
    """The covariance of θ clustered by deal, and the one that takes games as independent.

    Both hold only for differences between strengths.
    """
    chances, _ = _evaluate(sample, theta, precision)
    links = _links(sample, chances)
    model = np.asarray(np.linalg.inv(_curvature(links, precision)), np.float64)
    # The scatter between deals is too small where few deals, or few upsets, decide a difference:
    # the fit bends towards them. So each pair gets some of the model's variance on top, at most
    # as much as if all the games of a deal were one game.
    per_deal = sample.games_played() / np.maximum(sample.deals_played(), 1)
    share = np.minimum(PADDING * difference_variances(model), 1)
    padding = _laplacian(links * share * np.maximum.outer(per_deal, per_deal))
    noise = _scatter(sample, chances) + padding + precision * np.eye(len(theta))
    return model @ noise @ model, model


def difference_variances(covariance: Floats) -> Floats:
    """The variance of each rating minus each other."""
    own = covariance.diagonal()
    return np.maximum(own[:, None] + own - 2 * covariance, 0)


def _evaluate(sample: Sample, theta: Floats, precision: float) -> tuple[Floats, float]:
    """Each seat's chance to lose, and the negative log posterior."""
    seated = theta[sample.lineups]
    logs = seated.min(axis=0) - seated
    weights = np.exp(logs)
    sums = weights.sum(axis=0)
    cost = (sample.games * np.log(sums)).sum() - (sample.losses * logs).sum()
    return weights / sums, float(cost + precision * (theta @ theta) / 2)


def _links(sample: Sample, chances: Floats) -> Floats:
    """How much the games say about each pair's difference."""
    first, second = np.triu_indices(len(chances), 1)
    weights = sample.games * chances[first] * chances[second]
    links = sample.by_pair(sample.lineups[first], sample.lineups[second], weights)
    np.fill_diagonal(links, 0)
    return links + links.T


def _laplacian(links: Floats) -> Floats:
    matrix = -links
    np.fill_diagonal(matrix, links.sum(axis=1))
    return matrix


def _curvature(links: Floats, precision: float) -> Floats:
    # Games say nothing about the pool's mean. The constant pins it, and changes no difference.
    size = len(links)
    return _laplacian(links) + precision * np.eye(size) + 1 / size


def _scatter(sample: Sample, chances: Floats) -> Floats:
    """The sum over deals of the outer product of (losses - expected losses)."""
    scatter = np.zeros((len(sample.names),) * 2)
    for deals in sample.deals:
        lost = deals.by_member(sample.losses)
        expected = deals.by_member(sample.games * chances)
        # Σ (y - e)(y - e)ᵀ is the symmetric part of Σ yyᵀ + (Σ e - 2 Σ y) eᵀ.
        cells = deals.products + (expected - 2 * lost)[:, None] * (expected / deals.count)
        scatter += sample.by_pair(deals.members[:, None], deals.members, cells)
    return (scatter + scatter.T) / 2
