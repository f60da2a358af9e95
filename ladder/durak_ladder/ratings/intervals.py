"""Estimates the covariance of fitted strengths, which gives intervals and rank ranges.

The games of one mirrored deal are not independent: good cards win for whoever holds them, which
mirroring cancels, while a deal that suits one bot's style counts twice. So the unit of evidence is
the deal, and the covariance is a sandwich: the model's own, around the noise seen between deals.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from durak_ladder.ratings import model
from durak_ladder.ratings.model import Floats, Indexes, LineupGames, sum_by
from durak_ladder.ratings.sums.by_deal import DealSums
from durak_ladder.ratings.sums.by_lineup import LineupTotals

# Between two even bots, the padding adds the variance of 4 × PADDING deals. The `intervals`
# benchmark chose it, for 95% coverage at ten deals a line-up.
PADDING = 0.3
# A batch of columns needs memory for every two bots of each of its deals.
BATCH_COLUMNS = 1000
HUBS = 32


class DealArrays:
    """Sums by deal, as arrays in which the bots are numbered in the order of their names."""

    def __init__(self, sums: DealSums) -> None:
        self.names = sorted(sums.numbers)
        renumbered = np.argsort([sums.numbers[name] for name in self.names])
        lineups = renumbered[np.array(sums.lineups).reshape(-1, sums.seats).T.copy()]
        losses = np.asarray(sums.losses).reshape(-1, sums.seats).T.copy()
        self._deals = np.array(sums.deals)
        widths = np.diff(sums.first_columns, append=len(losses[0]))
        self._kinds = np.repeat(np.arange(len(self._deals)), widths)
        games = losses.sum(axis=0).round() * self._deals[self._kinds]
        losses *= self._deals[self._kinds]
        self.played = LineupGames(len(self.names), lineups, games, losses)

    def covariances(
        self, theta: Floats, precision: Floats, tied: Sequence[int], weights: Floats, extra: Floats
    ) -> tuple[Floats, Floats]:
        """Returns the covariance of θ by deal, and the one that takes games as independent.

        Each column's games count by its weight. `extra` holds further noise, as links.
        """
        played, weighted = self.played, self.played.weighted(weights)
        chances, _ = model.evaluate(played, theta, precision)
        independent = model.independent_covariance(weighted, chances, precision, tied)
        noise, deals = self._scatter(weights * (played.losses - played.games * chances))
        # The padding is at most what it would be if all the games of a deal were one game.
        games_per_deal = played.games_played() / np.maximum(deals, 1)
        padding = played.by_pair(model.information(weighted, chances))
        padding *= _padding_share(difference_variances(independent))
        padding *= np.maximum.outer(games_per_deal, games_per_deal)
        noise += model.laplacian(padding + extra)
        noise[np.diag_indices_from(noise)] += precision
        return independent @ noise @ independent, independent

    def _scatter(self, surprises: Floats) -> tuple[Floats, Floats]:
        """Sums the outer products of the deals' surprises, and counts each bot's deals."""
        size = self.played.bots
        scatter, deals = np.zeros((size, size)), np.zeros(size)
        starts = np.unique(np.searchsorted(self._kinds, self._kinds[::BATCH_COLUMNS]))
        for start, stop in pairwise([*starts, len(self._kinds)]):
            # An entry is one bot in one kind of deal.
            codes = self._kinds[start:stop] * size + self.played.lineups[:, start:stop]
            entries, entry_of_seat = np.unique(codes, return_inverse=True)
            kinds, bots = np.divmod(entries, size)
            summed = sum_by(entry_of_seat, surprises[:, start:stop], len(entries))
            first, second = _pairs_of_equals(kinds)
            terms = summed[first] * (summed / self._deals[kinds])[second]
            np.add.at(scatter.ravel(), bots[first] * size + bots[second], terms)
            deals += sum_by(bots, self._deals[kinds], size)
        return scatter, deals


def _pairs_of_equals(rising: Indexes) -> tuple[Indexes, Indexes]:
    """Returns the indexes of every two equal values, in both orders, and of each with itself."""
    starts = np.searchsorted(rising, rising)
    sizes = np.searchsorted(rising, rising, side="right") - starts
    first = np.repeat(np.arange(len(sizes)), sizes)
    return first, np.arange(len(first)) - (sizes.cumsum() - sizes - starts)[first]


def noise_of_games(totals: LineupTotals, chances: Floats) -> Floats:
    """Sums (losses - chances)(losses - chances)ᵀ over each line-up's games, as links of seats."""
    halves = totals.losses - totals.games / 2 * chances
    crossed = [halves[i] * chances[j] + halves[j] * chances[i] for i, j in _seat_pairs(chances)]
    return np.array(crossed, np.float64) - totals.products


def noise_of_bunches(bunching: Floats, forfeit_rates: Floats, chances: Floats) -> Floats:
    """Returns what bunched forfeits add to the noise of one game in each column, as such links."""
    # A forfeit by seat s moves the losses by (eₛ - chances) / (1 - rateₛ): at most a whole loss.
    scale = bunching / np.maximum(1 - np.minimum(forfeit_rates, chances), 1e-6) ** 2
    shared = scale.sum(axis=0)
    links = [
        scale[i] * chances[j] + scale[j] * chances[i] - shared * chances[i] * chances[j]
        for i, j in _seat_pairs(chances)
    ]
    return np.array(links)


def _seat_pairs(by_seat: Floats | Indexes) -> Iterator[tuple[int, int]]:
    return combinations(range(len(by_seat)), 2)


def folded_covariances(
    played: LineupGames,
    chances: Floats,
    noise_links: Floats,
    precision: Floats,
    kept: Indexes,
    origin: Floats,
) -> tuple[Floats, Floats, Floats, NDArray[np.bool_]]:
    """Estimates the covariance of a few hundred `kept` bots, in a pool of thousands.

    It returns the kept bots' covariance, the one that takes games as independent, every bot's
    variance, and who has met among the kept bots and then the hubs. `origin` weighs the kept bots.

    The games' information and noise are sums of links, and the prior is a link from each bot to
    the pool's centre. The kept bots have a cell for each pair, and a Schur complement folds the
    others into those cells. That is cheap only if no two folded bots are linked, so both ends of
    such a link go to a hub, which stands for the field of its era. With 300 of 5,000 versions
    playing, at two seats and ten matches each, the hubs move their margins by up to 0.2%, and
    retired ones' by 4%. A version that played only a match or two can get a third too little.
    """
    folded = np.setdiff1d(np.arange(played.bots), kept, assume_unique=True)
    count, order = len(kept), np.concatenate([kept, folded])
    links = np.array(list(model.information(played, chances)))
    information, outer_information = _gather(played.lineups, links, precision, order, count)
    noise, outer_noise = _gather(played.lineups, noise_links, precision, order, count)

    # A folded bot follows the mean of its neighbours, weighted by `shares`.
    own_information = outer_information.sum(axis=1, keepdims=True)
    own_noise = outer_noise.sum(axis=1, keepdims=True)
    shares = outer_information / own_information
    outer_information /= np.sqrt(own_information)
    information += outer_information.T @ outer_information
    outer_noise -= own_noise / 2 * shares
    passed_on = shares.T @ outer_noise
    noise += passed_on + passed_on.T

    inverse = np.zeros_like(information)  # It is relative to the centre, which comes last.
    inverse[:-1, :-1] = np.linalg.inv(model.laplacian(information)[:-1, :-1])
    padding = information * _padding_share(difference_variances(inverse))
    noise[:-1, :-1] += padding[:-1, :-1]
    origin = np.pad(origin, (0, len(inverse) - count))
    covariance = relative(inverse @ model.laplacian(noise) @ inverse, origin)

    variances = np.empty(played.bots)
    variances[kept] = covariance.diagonal()[:count]
    alone = 1 / own_information[:, 0].astype(np.float64)
    variances[folded] = alone * (own_noise[:, 0] * alone + _padding_share(alone))
    variances[folded] += np.einsum("fk,fk->f", shares @ covariance.astype(np.float32), shares)
    independent, met = relative(inverse, origin), information[:-1, :-1] > 0
    return covariance[:count, :count], independent[:count, :count], np.maximum(variances, 0), met


def _gather(
    lineups: Indexes, links: Floats, precision: Floats, order: Indexes, count: int
) -> tuple[Floats, NDArray[np.float32]]:
    """Returns the links among the kept bots, the hubs and the centre, and the folded bots' to them.

    The kept bots are the first `count` in `order`.
    """
    columns, hubs = lineups.shape[1], HUBS if count < len(order) else 0
    width = count + hubs + 1
    rows = np.argsort(order)[lineups]
    ends = np.where(rows < count, rows, count + np.arange(columns) * hubs // max(columns, 1))
    rows *= width
    cells = np.zeros((len(order), width))
    for (one, other), weight in zip(_seat_pairs(lineups), links, strict=True):
        np.add.at(cells.ravel(), rows[one] + ends[other], weight)
        np.add.at(cells.ravel(), rows[other] + ends[one], weight)
    cells[:, -1] = precision[order]

    inner = np.zeros((width, width))
    inner[:count, :count] = cells[:count, :count]
    # An era may have no folded bots, so each hub has a prior too.
    priors = np.pad(precision[order[:count]], (0, hubs), constant_values=precision.min())
    inner[-1, :-1] = inner[:-1, -1] = priors
    # Single precision halves the time and the memory, and errs far less than the hubs do.
    return inner, cells[count:].astype(np.float32)


def _padding_share(variances: Floats) -> Floats:
    """Returns the share of the model's variance to add to the noise of differences this uncertain.

    Where few deals or few upsets decide a difference, the fit bends towards them and hides noise.
    """
    return np.minimum(PADDING * variances, 1)


def difference_variances(covariance: Floats) -> Floats:
    """Returns the variance of the difference between every two ratings."""
    own = covariance.diagonal()
    return np.maximum(own[:, None] + own - 2 * covariance, 0)


def relative(covariance: Floats, origin: Floats) -> Floats:
    """Returns the covariance of the strengths minus their mean, which `origin` weighs."""
    shifted = covariance - origin @ covariance
    shifted -= (shifted @ origin)[:, None]
    return (shifted + shifted.T) / 2
