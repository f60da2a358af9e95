"""All that ratings need of a match, as one row of whole numbers.

With n seats, a row holds n version ids, the number of games, each bot's forfeits, each bot's
losses in twelfths, and the n × n sums of the products of those losses within a game.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_ladder.ratings.losses import forfeited_by, twelfths_lost
from durak_referee.result import Game

Rows = NDArray[np.int64]
_STORED = np.dtype("<i4")


class Sums(NamedTuple):
    lineups: Rows
    games: Rows
    forfeits: Rows
    losses: Rows
    products: Rows


def sum_games(version_ids: Sequence[int], games: Sequence[Game]) -> bytes:
    losses = np.array([twelfths_lost([game]) for game in games])
    forfeits = [len(forfeited_by(place, games)) for place in range(len(version_ids))]
    row_parts = [version_ids, [len(games)], forfeits, losses.sum(0), (losses.T @ losses).ravel()]
    return np.concatenate(row_parts).astype(_STORED).tobytes()


def relabelled(row: bytes, ids: Sequence[int]) -> bytes:
    lineup = np.array(ids, _STORED).tobytes()
    return lineup + row[len(lineup) :]


def rows_of(stored: Sequence[bytes], seats: int) -> Rows:
    width = 1 + 3 * seats + seats * seats
    return np.frombuffer(b"".join(stored), _STORED).reshape(-1, width).astype(np.int64)


def split(rows: Rows, seats: int) -> Sums:
    n = seats
    lineups, games, forfeits, losses, products = np.split(rows, [n, n + 1, 2 * n + 1, 3 * n + 1], 1)
    return Sums(lineups, games[:, 0], forfeits, losses, products.reshape(-1, n, n))
