"""Who met whom, and whether that is enough to rate them without a prior."""

import numpy as np
from numpy.typing import NDArray

from durak_ladder.ratings.sample import Sample
from durak_referee.text import listed

Mask = NDArray[np.bool_]


def defeats(sample: Sample) -> Mask:
    """Cell [i, j] says whether i ever had a share of the loss with j at the table."""
    lost = np.zeros((sample.bots, sample.bots), bool)
    for bots, losses in zip(sample.lineups, sample.losses, strict=True):
        losing = losses > 0
        lost[bots[losing], sample.lineups[:, losing]] = True
    return lost


def groups(names: list[str], lost: Mask) -> list[list[str]]:
    """The sets of bots that are joined by games, largest first."""
    met = lost | lost.T
    left = np.ones(len(names), bool)
    found = []
    while left.any():
        group = _reach(met, int(left.argmax()))
        found.append(sorted(names[index] for index in np.flatnonzero(group)))
        left &= ~group
    return sorted(found, key=lambda group: (-len(group), group))


def obstacle(names: list[str], lost: Mask) -> str | None:
    """Why the likelihood has no single finite maximum, if it has none."""
    apart = groups(names, lost)
    if len(apart) > 1:
        return f"{listed(apart[1])} never met {listed(apart[0])}"
    # A set that no chain of defeats leaves can be rated ever higher, or ever lower.
    unbeaten, winless = _closed_set(lost), _closed_set(lost.T)
    if unbeaten.all():
        return None
    smaller, verb = (unbeaten, "lost to") if unbeaten.sum() <= winless.sum() else (winless, "beat")
    culprits = sorted(names[index] for index in np.flatnonzero(smaller))
    return f"{listed(culprits)} never {verb} the other bots"


def _reach(edges: Mask, start: int) -> Mask:
    seen: Mask = np.arange(len(edges)) == start
    frontier = seen
    while frontier.any():
        frontier = edges[frontier].any(axis=0) & ~seen
        seen = seen | frontier
    return seen


def _closed_set(edges: Mask) -> Mask:
    """A set that no edge leaves, and that holds no smaller such set."""
    start = 0
    while True:
        ahead = _reach(edges, start)
        no_return = ahead & ~_reach(edges.T, start)
        if not no_return.any():
            return ahead
        start = int(no_return.argmax())
