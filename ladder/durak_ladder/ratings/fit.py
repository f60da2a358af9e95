"""Fits Elo ratings, with 95% intervals and rank ranges, to all results at once."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_ladder.ratings import ELO_PER_LOG, Z95, intervals, model
from durak_ladder.ratings.model import Floats, Indexes, LineupGames, game_weight, sum_by
from durak_ladder.ratings.sums.by_deal import DealSums
from durak_ladder.ratings.sums.by_lineup import LineupTotals
from durak_ladder.ratings.sums.forfeits import ForfeitStats, bunching_of
from durak_referee.errors import ArenaError
from durak_referee.text import listed

ANCHOR_BOT = "greedy"
BASE_ELO = 1500.0
PRIOR_ELO = 400.0  # A weak prior, with this standard deviation, keeps an unbeaten bot finite.
PRIOR_PRECISION = (ELO_PER_LOG / PRIOR_ELO) ** 2
PRIOR_MARGIN = Z95 * PRIOR_ELO
MAX_ANCHOR_GAP = 4000  # Much further apart, the chances to lose are too small to compute with.
KEPT = 300  # `fit_pool` keeps the bots to compare, and those that played last, up to this many.

Mask = NDArray[np.bool_]


class Standing(NamedTuple):
    """A row of a board. `low` and `high` bound the rating relative to the anchor."""

    rank: int
    name: str
    elo: float
    low: float
    high: float
    games: int
    best_rank: int
    worst_rank: int


@dataclass(frozen=True, eq=False)
class Ratings:
    """A fit, in the order of `names`. Its covariances are in Elo², relative to the anchor."""

    names: list[str]
    elo: Floats
    covariance: Floats
    model_covariance: Floats  # This one takes all games as independent.
    games: list[int]
    groups: list[list[str]]  # Bots of different groups never met, even through others.
    anchors: list[str]  # Without anchors, the mean rating is fixed.
    unsure: list[str] = field(default_factory=list)  # These bots have `too_few` parts.

    @cached_property
    def standings(self) -> list[Standing]:
        return self.ranked(self.names)

    def ranked(self, names: Iterable[str]) -> list[Standing]:
        """Returns these bots, best first, with ranks and rank ranges among themselves alone."""
        number = {name: index for index, name in enumerate(self.names)}
        wanted = set(names)
        if unknown := wanted - number.keys():
            raise ArenaError(f"cannot rank {', '.join(sorted(unknown))}: not among the rated bots")
        # The Elo is rounded, so that ties go by name and not by the last bit.
        order = sorted(wanted, key=lambda name: (-round(float(self.elo[number[name]]), 6), name))
        chosen = np.array([number[name] for name in order], np.intp)
        elo, covariance = self.elo[chosen], self.covariance[np.ix_(chosen, chosen)]
        margins = Z95 * np.sqrt(np.maximum(covariance.diagonal(), 0))

        group_of = {name: index for index, group in enumerate(self.groups) for name in group}
        groups = np.array([group_of[name] for name in order])
        ahead = elo[:, None] - elo > Z95 * np.sqrt(intervals.difference_variances(covariance))
        ahead &= groups[:, None] == groups  # Only the prior compares bots that never met.
        better, worse = ahead.sum(axis=0), ahead.sum(axis=1)
        return [
            Standing(
                rank=row + 1,
                name=name,
                elo=float(elo[row]),
                low=float(elo[row] - margins[row]),
                high=float(elo[row] + margins[row]),
                games=self.games[number[name]],
                best_rank=1 + int(better[row]),
                worst_rank=len(order) - int(worse[row]),
            )
            for row, name in enumerate(order)
        ]


def fit(sums: DealSums, *anchors: tuple[str, float], prior: bool = True) -> Ratings:
    """Rates a tournament or a record file. Each anchor fixes one bot's Elo.

    Without anchors, `greedy` is 1500 if it plays, and otherwise the mean rating is.
    """
    if not sums.numbers:
        return Ratings([], np.empty(0), np.empty((0, 0)), np.empty((0, 0)), [], [], [])
    deals = intervals.DealArrays(sums)
    names, played = deals.names, deals.played
    games = [round(count) for count in played.games_played().tolist()]
    fixed = _choose_anchors(names, dict(anchors))
    tied, levels = [names.index(name) for name in fixed], np.array([*fixed.values()])
    lost = _defeats(played)
    lost[np.ix_(tied, tied)] = True  # Anchors can be compared without games.
    if not prior and (cause := _why_no_maximum(names, lost)):
        raise ArenaError(
            f"no finite ratings without the prior: {cause}. Keep the prior, or add more games"
        )

    measured = sums.forfeits.measure(dict(zip(names, games, strict=True)))
    stats = [measured.get(name, ForfeitStats()) for name in names]
    bunching = np.array([bot.bunching for bot in stats])
    weights, precision = _weights_and_precision(played.lineups, bunching, prior)
    start = np.zeros(len(names))
    if len(tied) > 1:
        start[tied] = (levels - levels.mean()) / ELO_PER_LOG
    start, step = model.centred(start, precision), partial(model.dense_step, tied=tied)
    theta = model.strengths(played.weighted(weights), precision, start, step)

    noise = _noise_of_forfeits(stats, played, weights, theta)
    covariance, independent = deals.covariances(theta, precision, tied, weights, noise)
    unsure = [bot for bot in range(len(names)) if stats[bot].too_few]
    for bot in unsure:
        # All its parts may have failed by chance, so its interval reaches past its rivals' mean,
        # by as much as if each part were one game between even bots.
        gap = theta[bot] - np.delete(theta, bot).mean()
        moved = tied if bot in tied else [bot]
        covariance[np.ix_(moved, moved)] += (gap / Z95) ** 2 + 4 / stats[bot].parts
    # The ratings are relative to the mean that `origin` weighs.
    origin = np.array([name in fixed or not fixed for name in names], np.float64)
    origin /= origin.sum()
    elo = (levels.mean() if fixed else BASE_ELO) + ELO_PER_LOG * (theta - origin @ theta)
    elo[tied] = levels  # Equal anchors must tie to the last bit.
    return Ratings(
        names=names,
        elo=elo,
        covariance=ELO_PER_LOG**2 * intervals.relative(covariance, origin),
        model_covariance=ELO_PER_LOG**2 * intervals.relative(independent, origin),
        games=games,
        groups=connected_groups(names, lost),
        anchors=list(fixed),
        unsure=[names[bot] for bot in unsure],
    )


class PoolFit(NamedTuple):
    """The arrays go by bot. `ratings` has only the `kept` bots, with their numbers for names."""

    strengths: Floats
    elo: Floats
    margins: Floats
    games: Floats
    forfeits: Floats
    bunching: Floats
    kept: Indexes
    ratings: Ratings


def fit_pool(totals: LineupTotals, compared: Sequence[int], anchor: int, start: Floats) -> PoolFit:
    """Rates a ladder or a final: up to thousands of bots, with a deal of its own for each game.

    `start` guesses each bot's strength. A good guess saves time, and changes nothing else.
    """
    lineups, size = totals.lineups, len(start)
    matches, games, forfeits, squares = (
        sum_by(lineups, np.broadcast_to(values, lineups.shape), size)
        for values in (totals.matches, totals.games, totals.forfeits, totals.forfeit_squares)
    )
    bunching = np.zeros(size)
    for bot in np.flatnonzero(forfeits):
        bunching[bot] = bunching_of(matches[bot], games[bot], forfeits[bot], squares[bot])
    weights, precision = _weights_and_precision(lineups, bunching, prior=True)
    played = LineupGames(size, lineups, totals.games, totals.losses).weighted(weights)
    start = start - precision @ start / precision.sum()
    theta = model.strengths(played, precision, start, model.sparse_step)

    chances, _ = model.evaluate(played, theta, precision)
    noise, bunched = intervals.noise_of_games(totals, chances), np.flatnonzero(weights < 1)
    seated, rates = lineups[:, bunched], forfeits / np.maximum(games, 1)
    extra = intervals.noise_of_bunches(bunching[seated], rates[seated], chances[:, bunched])
    noise[:, bunched] = weights[bunched] ** 2 * (noise[:, bunched] + totals.games[bunched] * extra)

    kept = _bots_to_keep(played, [anchor, *compared])
    origin = (kept == anchor) * 1.0 if games[anchor] else np.full(len(kept), 1 / len(kept))
    covariance, independent, variances, met = intervals.folded_covariances(
        played, chances, noise, precision, kept, origin
    )
    elo = BASE_ELO + ELO_PER_LOG * (theta - origin @ theta[kept])
    names, hubs = list(map(str, kept.tolist())), [""] * (len(met) - len(kept))
    groups = [list(filter(None, group)) for group in connected_groups(names + hubs, met)]
    ratings = Ratings(
        names=names,
        elo=elo[kept],
        covariance=ELO_PER_LOG**2 * covariance,
        model_covariance=ELO_PER_LOG**2 * independent,
        games=games[kept].astype(int).tolist(),
        groups=list(filter(None, groups)),
        anchors=[str(anchor)] if games[anchor] else [],
    )
    margins = Z95 * ELO_PER_LOG * np.sqrt(variances)
    return PoolFit(theta, elo, margins, games, forfeits, bunching, kept, ratings)


def connected_groups(names: list[str], linked: Mask) -> list[list[str]]:
    """Returns the sets of names that chains of links join, largest first."""
    linked = linked | linked.T
    left = np.ones(len(names), bool)
    found = []
    while left.any():
        group = _reachable(linked, int(left.argmax()))
        found.append(sorted(names[index] for index in np.flatnonzero(group)))
        left &= ~group
    return sorted(found, key=lambda group: (-len(group), group))


def _choose_anchors(names: list[str], anchors: dict[str, float]) -> dict[str, float]:
    if not anchors:
        return {ANCHOR_BOT: BASE_ELO} if ANCHOR_BOT in names else {}
    for name, elo in anchors.items():
        if name not in names:
            choices = ", ".join(names)
            raise ArenaError(f"the anchor {name!r} played no game here. Choose one of: {choices}")
        if not math.isfinite(elo):
            raise ArenaError(f"the anchor's Elo is {elo}. Give a finite number, such as 1500")
    if max(anchors.values()) - min(anchors.values()) > MAX_ANCHOR_GAP:
        raise ArenaError(f"the anchors are over {MAX_ANCHOR_GAP:,} Elo apart. Give closer ones")
    return anchors


def _weights_and_precision(
    lineups: Indexes, bunching: Floats, prior: bool
) -> tuple[Floats, Floats]:
    """Lightens a bunching bot's games, and also its prior, which would otherwise lift it."""
    precision = (PRIOR_PRECISION if prior else 0.0) * game_weight(bunching, len(lineups))
    return game_weight(bunching[lineups].sum(axis=0), len(lineups)), precision


def _noise_of_forfeits(
    stats: Sequence[ForfeitStats], played: LineupGames, weights: Floats, theta: Floats
) -> Floats:
    """Returns what bunched forfeits add to the noise of these games, as links between bots."""
    bunched = weights < 1
    seated = played.lineups[:, bunched]
    played = LineupGames(played.bots, seated, played.games[bunched], played.losses[:, bunched])
    cautious, rates = np.array([(bot.cautious_bunching, bot.rate) for bot in stats]).T
    chances, _ = model.evaluate(played, theta, np.zeros_like(theta))
    noise = intervals.noise_of_bunches(cautious[seated], rates[seated], chances)
    return played.by_pair(weights[bunched] ** 2 * played.games * noise)


def _bots_to_keep(played: LineupGames, needed: Sequence[int]) -> Indexes:
    columns = len(played.games)
    latest = np.full(played.bots, -1)
    for seated in played.lineups:
        np.maximum.at(latest, seated, np.arange(columns))
    latest[needed] = columns
    return np.sort(np.argsort(-latest, kind="stable")[: max(KEPT, len(set(needed)))])


def _defeats(played: LineupGames) -> Mask:
    """Cell [i, j] says whether bot i ever had a share of the loss with bot j at the table."""
    lost = np.zeros((played.bots, played.bots), bool)
    for bots, losses in zip(played.lineups, played.losses, strict=True):
        losing = losses > 0
        lost[bots[losing], played.lineups[:, losing]] = True
    return lost


def _why_no_maximum(names: list[str], lost: Mask) -> str | None:
    """Returns why the likelihood has no single finite maximum, or None if it has one."""
    apart = connected_groups(names, lost)
    if len(apart) > 1:
        return f"{listed(apart[1])} never met {listed(apart[0])}"
    # A set that no chain of defeats leaves can be rated ever higher, or ever lower.
    unbeaten, winless = _closed_set(lost), _closed_set(lost.T)
    if unbeaten.all():
        return None
    smaller, verb = (unbeaten, "lost to") if unbeaten.sum() <= winless.sum() else (winless, "beat")
    culprits = [names[index] for index in np.flatnonzero(smaller)]
    return f"{listed(culprits)} never {verb} the other bots"


def _reachable(edges: Mask, start: int) -> Mask:
    seen: Mask = np.arange(len(edges)) == start
    frontier = seen
    while frontier.any():
        frontier = edges[frontier].any(axis=0) & ~seen
        seen = seen | frontier
    return seen


def _closed_set(edges: Mask) -> Mask:
    """Returns a set that no edge leaves, and that holds no smaller such set."""
    start = 0
    while True:
        ahead = _reachable(edges, start)
        no_return = ahead & ~_reachable(edges.T, start)
        if not no_return.any():
            return ahead
        start = int(no_return.argmax())
