"""The Bradley-Terry model for any number of seats, and Newton's method for fitting it.

Each bot has a strength θ, in natural-log units, and seat i loses with chance exp(-θᵢ) / Σ exp(-θⱼ).
`precision` is that of the normal prior on each θ, or 0 for no prior. A link is a weight on the
difference between two bots' strengths, such as how much the games say about that difference.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]

_TOLERANCE = 1e-9
_MAX_STEPS = 200
_MAX_STRIDE = 2.0
_RESIDUAL_LEFT = 1e-5  # A rough sparse step will do, because the next step mends it.


class LineupGames(NamedTuple):
    """Games, in a column for each line-up. Seats come first, as numpy sums long rows faster."""

    bots: int
    lineups: Indexes  # [seats, columns] holds the bots' numbers. A line-up may repeat.
    games: Floats  # [columns] has no zeros.
    losses: Floats  # [seats, columns]

    def by_bot(self, values: Floats) -> Floats:
        """Sums values that are given for each seat, by the bot that sits there."""
        return sum_by(self.lineups, values, self.bots)

    def by_pair(self, values: Iterable[Floats]) -> Floats:
        """Sums values that are given for each pair of seats, by the two bots that sit there."""
        links = np.zeros(self.bots**2)
        for (one, other), row in zip(combinations(self.lineups, 2), values, strict=True):
            np.add.at(links, one * self.bots + other, row)
        square = links.reshape(self.bots, -1)
        return square + square.T

    def weighted(self, weights: Floats) -> "LineupGames":
        return self._replace(games=weights * self.games, losses=weights * self.losses)

    def games_played(self) -> Floats:
        """Counts each bot's games. A bot that holds two seats has still played only once."""
        seated = self.lineups
        first = [(seated[:seat] != seated[seat]).all(axis=0) for seat in range(len(seated))]
        return self.by_bot(np.array(first) * self.games)


def sum_by(indexes: Indexes, values: Floats, size: int) -> Floats:
    """Returns `size` sums, each of the values that have its index."""
    return np.bincount(indexes.ravel(), values.ravel(), size).astype(np.float64, copy=False)


def game_weight(bunching: Floats, seats: int) -> Floats:
    """Returns what a game is worth at a table whose bots' bunching adds up to this much.

    Forfeited and played games weigh the same, so a forfeit still costs as much as any loss.
    """
    return 1 / (1 + bunching * (seats - 1))


def evaluate(played: LineupGames, theta: Floats, precision: Floats) -> tuple[Floats, float]:
    """Returns each seat's chance to lose, and the negative log posterior."""
    logs = theta[played.lineups]
    np.subtract(logs.min(axis=0), logs, out=logs)
    cost = (precision * theta) @ theta / 2 - (played.losses * logs).sum()
    chances = np.exp(logs, out=logs)
    sums = chances.sum(axis=0)
    chances /= sums
    return chances, float(cost + (played.games * np.log(sums)).sum())


def dense_step(
    played: LineupGames, chances: Floats, precision: Floats, slope: Floats, tied: Sequence[int] = ()
) -> Floats:
    """Returns Newton's step, which leaves the differences between the `tied` bots as they are."""
    if len(tied) > 1:
        return centred(independent_covariance(played, chances, precision, tied) @ slope, precision)
    step = np.linalg.solve(_curvature(played, chances, precision), slope)
    return centred(np.asarray(step, np.float64), precision)


def sparse_step(played: LineupGames, chances: Floats, precision: Floats, slope: Floats) -> Floats:
    """Returns Newton's step by conjugate gradients, which need a prior but no matrix of pairs."""
    expected = played.games * chances
    own = played.by_bot(expected) + precision
    diagonal = own - played.by_bot(expected * chances)

    def preconditioned(residual: Floats) -> Floats:
        scaled = residual / diagonal
        return scaled - float(precision @ scaled / precision.sum())

    step, residual = np.zeros_like(slope), slope
    direction = preconditioned(residual)
    size = float(residual @ direction)
    enough = max(_RESIDUAL_LEFT * size, _TOLERANCE / 100)
    for _ in range(played.bots):
        if size <= enough:
            break
        table_means = np.einsum("sc,sc->c", chances, direction.take(played.lineups))
        curved = own * direction - played.by_bot(expected * table_means)
        length = size / (direction @ curved)
        step, residual = step + length * direction, residual - length * curved
        scaled = preconditioned(residual)
        size, before = float(residual @ scaled), size
        direction = scaled + size / before * direction
    return step


def strengths(
    played: LineupGames,
    precision: Floats,
    start: Floats,
    find_step: Callable[[LineupGames, Floats, Floats, Floats], Floats] = dense_step,
) -> Floats:
    """Returns the most probable θ. The caller makes sure that there is one."""
    theta = start
    chances, cost = evaluate(played, theta, precision)
    for _ in range(_MAX_STEPS):
        slope = played.by_bot(played.games * chances - played.losses) - precision * theta
        step = find_step(played, chances, precision, slope)
        if step @ slope < _TOLERANCE:
            return theta + step
        # Lopsided results flatten the likelihood, and a full step then overshoots.
        step *= min(1.0, _MAX_STRIDE / np.abs(step).max())
        ceiling = cost * (1 + 1e-12)  # The margin leaves room for rounding.
        while (trial := evaluate(played, theta + step, precision))[1] > ceiling:
            step /= 2
        theta = theta + step
        chances, cost = trial
    raise ArithmeticError("the ratings did not converge")


def independent_covariance(
    played: LineupGames, chances: Floats, precision: Floats, tied: Sequence[int] = ()
) -> Floats:
    """Returns the covariance of θ if all games are independent, and the `tied` bots move as one.

    Like every covariance of θ, it holds only for differences between strengths.
    """
    curvature = _curvature(played, chances, precision)
    if len(tied) < 2:
        return np.asarray(np.linalg.inv(curvature), np.float64)
    changes = np.eye(len(curvature))
    changes[tied, tied[0]] = 1
    changes = np.delete(changes, tied[1:], axis=1)
    inverse = changes @ np.linalg.solve(changes.T @ curvature @ changes, changes.T)
    return np.asarray(inverse, np.float64)


def information(played: LineupGames, chances: Floats) -> Iterable[Floats]:
    """Yields, for each pair of seats, how much each column says about the pair's difference."""
    return (played.games * one * other for one, other in combinations(chances, 2))


def laplacian(links: Floats) -> Floats:
    """Returns the matrix of the form Σ linkᵢⱼ (xᵢ - xⱼ)². A bot's link to itself drops out."""
    matrix = -links
    np.fill_diagonal(matrix, 0)
    np.fill_diagonal(matrix, -matrix.sum(axis=1))
    return matrix


def centred(values: Floats, precision: Floats) -> Floats:
    """Subtracts the mean of the values, in which each weighs as much as its prior."""
    return values - float(_centre(precision) @ values)


def _centre(precision: Floats) -> Floats:
    weights = precision if precision.any() else np.ones_like(precision)
    return weights / float(weights.sum())


def _curvature(played: LineupGames, chances: Floats, precision: Floats) -> Floats:
    curvature = laplacian(played.by_pair(information(played, chances)))
    curvature[np.diag_indices_from(curvature)] += precision
    # Games say nothing about the mean strength. This term pins it, and changes no difference.
    centre = _centre(precision)
    curvature += np.outer(played.bots * centre, centre)
    return curvature
