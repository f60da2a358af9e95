"""The covariance of a few hundred bots, in a pool of thousands.

The information in the games, and their noise, are both sums over links between two bots. So is the
prior, as a link from each bot to the pool's centre. The kept bots have a cell for each pair, and
the rest are folded into those cells by a Schur complement. That is cheap only if no two folded
bots are linked, so both ends of such a link go to a hub, which stands for the field of its era.
This is the one approximation: with nothing to fold, the result is exact.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_ladder.ratings import model
from durak_ladder.ratings.sample import Floats, Indexes

HUBS = 32

# Halves the time and the memory. Its rounding is far below the error that the hubs make.
Coarse = NDArray[np.float32]


class Links(NamedTuple):
    """A row for each of `seat_pairs`, and a column for each line-up, oldest first."""

    lineups: Indexes
    information: Floats
    noise: Floats


class Spread(NamedTuple):
    """Of the strengths, less their mean weighted by the origin."""

    covariance: Floats  # of the kept bots
    model_covariance: Floats  # as if the model held exactly
    variances: Floats  # of every bot
    met: NDArray[np.bool_]  # among the kept bots, and then the hubs


def seat_pairs(seats: int) -> list[tuple[int, int]]:
    return list(combinations(range(seats), 2))


def spread(links: Links, precision: Floats, kept: Indexes, origin: Floats) -> Spread:
    """`origin` weighs the kept bots."""
    folded = np.setdiff1d(np.arange(len(precision)), kept, assume_unique=True)
    count = len(kept)
    information, outer_information = _gather(links.lineups, links.information, precision, kept)
    noise, outer_noise = _gather(links.lineups, links.noise, precision, kept)

    # A folded bot follows the mean of its neighbours, weighted by `shares`.
    own_information = outer_information.sum(axis=1, keepdims=True)
    own_noise = outer_noise.sum(axis=1, keepdims=True)
    shares = outer_information / own_information
    outer_information /= np.sqrt(own_information)
    information += outer_information.T @ outer_information
    outer_noise -= own_noise / 2 * shares
    passed_on = shares.T @ outer_noise
    noise += passed_on + passed_on.T

    inverse = np.zeros_like(information)  # relative to the centre, which comes last
    inverse[:-1, :-1] = np.linalg.inv(model.laplacian(information)[:-1, :-1])
    padding = information * model.padding(model.difference_variances(inverse))
    noise[:-1, :-1] += padding[:-1, :-1]
    origin = np.pad(origin, (0, len(inverse) - count))
    covariance = model.relative(inverse @ model.laplacian(noise) @ inverse, origin)

    variances = np.empty(len(precision))
    variances[kept] = covariance.diagonal()[:count]
    alone = 1 / own_information[:, 0].astype(np.float64)
    variances[folded] = alone * (own_noise[:, 0] * alone + model.padding(alone))
    variances[folded] += np.einsum("fk,fk->f", shares @ covariance.astype(np.float32), shares)
    return Spread(
        covariance[:count, :count],
        model.relative(inverse, origin)[:count, :count],
        np.maximum(variances, 0),
        information[:-1, :-1] > 0,
    )


def _gather(
    lineups: Indexes, weights: Floats, precision: Floats, kept: Indexes
) -> tuple[Floats, Coarse]:
    """The links among the kept bots, the hubs and the centre, and those of the folded to them."""
    (seats, columns), count = lineups.shape, len(kept)
    is_folded = np.ones(len(precision), bool)
    is_folded[kept] = False
    order = np.concatenate([kept, np.flatnonzero(is_folded)])
    hubs = HUBS if is_folded.any() else 0
    width = count + hubs + 1
    rows = np.argsort(order)[lineups]
    ends = np.where(rows < count, rows, count + np.arange(columns) * hubs // max(columns, 1))
    rows *= width
    cells = np.zeros((len(order), width))
    for (one, other), weight in zip(seat_pairs(seats), weights, strict=True):
        np.add.at(cells.ravel(), rows[one] + ends[other], weight)
        np.add.at(cells.ravel(), rows[other] + ends[one], weight)
    cells[:, -1] = precision[order]

    inner = np.zeros((width, width))
    inner[:count, :count] = cells[:count, :count]
    # An era may have no folded bots, so each hub has a prior too.
    priors = np.pad(precision[kept], (0, hubs), constant_values=precision.min())
    inner[-1, :-1] = inner[:-1, -1] = priors
    return inner, cells[count:].astype(np.float32)
