"""Forfeits that come in bunches: one fault can lose a whole match, and is one piece of evidence.

A bot's bunching is the variance of its forfeits in a match, for each game, beyond that of
independent forfeits. It is 0 for most bots, and 7.5 for one that forfeits 15% of 60-game matches.
In a local run, a part takes the place of the match: see `parts`.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Total = Floats | float


def estimate(matches: Total, games: Total, forfeits: Total, squares: Total) -> Floats:
    """From each bot's totals. `squares` sums forfeits² / games over its matches."""
    rate = forfeits / np.maximum(games, 1)
    variance = (squares - rate * forfeits) / np.maximum(matches - 1, 1)
    return np.asarray(np.maximum(variance - rate * (1 - rate), 0))


def weight(seated: Floats, seats: int) -> Floats:
    """What a game is worth, at a table whose bots' bunching adds up to `seated`.

    It is the same for the games that they forfeit and those that they play, so a forfeit still
    costs as much as any loss.
    """
    return 1 / (1 + seated * (seats - 1))


def noise(bunching: Floats, rates: Floats, chances: Floats, pairs: list[tuple[int, int]]) -> Floats:
    """What bunches add to the noise of a game, as a link for each pair of seats.

    The arrays are [seats, columns], and `rates` are those of forfeits.
    """
    # A forfeit by seat s moves the losses by (eₛ - chances) / (1 - rateₛ): at most a whole loss.
    scale = bunching / np.maximum(1 - np.minimum(rates, chances), 1e-6) ** 2
    shared = scale.sum(axis=0)
    return np.array(
        [
            scale[i] * chances[j] + scale[j] * chances[i] - shared * chances[i] * chances[j]
            for i, j in pairs
        ]
    )
