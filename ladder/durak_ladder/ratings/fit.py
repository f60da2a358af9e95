"""Elo ratings with 95% intervals and rank ranges, from all results at once."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from durak_ladder.ratings import bunching, folding, graph, model
from durak_ladder.ratings.paired import ELO_PER_LOG, Z95
from durak_ladder.ratings.parts import Bunches
from durak_ladder.ratings.results import Results
from durak_ladder.ratings.sample import Floats, Sample, from_results

ANCHOR_BOT = "greedy"
BASE_ELO = 1500.0
PRIOR_ELO = 400.0  # the prior's standard deviation
PRIOR_PRECISION = (ELO_PER_LOG / PRIOR_ELO) ** 2
PRIOR_MARGIN = Z95 * PRIOR_ELO
MAX_ANCHOR_GAP = 4000  # much further apart, chances to lose are too small to compute with


class RatingError(ValueError):
    """The results cannot be rated as asked. The message is meant for the user."""


@dataclass(frozen=True)
class Placing:
    """A row of the board. `low` and `high` bound the rating relative to the anchor."""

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
    """A fit. Arrays are in the order of `names`; covariances in Elo², relative to the anchor."""

    names: list[str]
    elo: Floats
    covariance: Floats
    model_covariance: Floats  # as if all games were independent
    games: list[int]
    groups: list[list[str]]  # more than one if some bots never met, even through others
    anchors: list[str]  # none where the pool's mean is fixed
    unsure: list[str] = field(default_factory=list)  # those with too few parts to tell

    @cached_property
    def standings(self) -> list[Placing]:
        """Every bot, best first."""
        return self.ranked(self.names)

    def ranked(self, names: Iterable[str]) -> list[Placing]:
        """These bots, best first, with ranks and rank ranges among themselves alone."""
        number = {name: index for index, name in enumerate(self.names)}
        wanted = set(names)
        if unknown := wanted - number.keys():
            raise RatingError(f"cannot rank {', '.join(sorted(unknown))}: not among the rated bots")
        # Rounded, so that ties go by name and not by the last bit.
        order = sorted(wanted, key=lambda name: (-round(float(self.elo[number[name]]), 6), name))
        chosen = np.array([number[name] for name in order], np.intp)
        elo, covariance = self.elo[chosen], self.covariance[np.ix_(chosen, chosen)]
        margins = Z95 * np.sqrt(np.maximum(covariance.diagonal(), 0))

        label = {name: index for index, group in enumerate(self.groups) for name in group}
        labels = np.array([label[name] for name in order])
        ahead = elo[:, None] - elo > Z95 * np.sqrt(model.difference_variances(covariance))
        ahead &= labels[:, None] == labels  # only the prior compares bots that never met
        better, worse = ahead.sum(axis=0), ahead.sum(axis=1)
        return [
            Placing(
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


def fit(
    results: Results,
    anchor: tuple[str, float] | None = None,
    *more_anchors: tuple[str, float],
    prior: bool = True,
) -> Ratings:
    """Rate the results, with each anchor fixing one bot's Elo.

    With no anchor, `greedy` is 1500 where it plays, and elsewhere the pool's mean is.

    >>> results = Results()
    >>> results.add_deal([(["mine", "greedy"], [1])], count=30)
    >>> results.add_deal([(["mine", "greedy"], [0])], count=10)
    >>> [(row.name, round(row.elo)) for row in fit(results, prior=False).standings]
    [('mine', 1691), ('greedy', 1500)]
    """
    if not results.numbers:
        return Ratings([], np.empty(0), np.empty((0, 0)), np.empty((0, 0)), [], [], [])
    names, deals = from_results(results)
    sample = deals.sample
    games = [round(count) for count in sample.games_played().tolist()]
    fixed = _choose_anchors(names, dict([anchor, *more_anchors] if anchor else []))
    tied, levels = [names.index(name) for name in fixed], np.array([*fixed.values()])
    lost = graph.defeats(sample)
    lost[np.ix_(tied, tied)] = True  # anchors can be compared without games
    if not prior and (cause := graph.obstacle(names, lost)):
        raise RatingError(
            f"no finite ratings without the prior: {cause}. Keep the prior, or add more games"
        )

    measured = results.parts.measure(dict(zip(names, games, strict=True)))
    bunches = [measured.get(name, Bunches()) for name in names]
    bunched = np.array([bot.bunching for bot in bunches])
    weights = bunching.weight(bunched[sample.lineups].sum(axis=0), results.seats)
    precision = (PRIOR_PRECISION if prior else 0.0) * bunching.weight(bunched, results.seats)
    start = np.zeros(len(names))
    stepper: model.Stepper = model.dense_step
    if len(tied) > 1:
        start[tied] = (levels - levels.mean()) / ELO_PER_LOG
        stepper = partial(model.tied_step, tied)
    start = model.centred(start, precision)
    theta = model.strengths(sample.weighted(weights), precision, start, stepper)
    noise = _noise_of(bunches, sample, weights, theta)
    clustered, independent = model.covariances(deals, theta, precision, tied, weights, noise)
    for bot in (at for at in range(len(names)) if bunches[at].too_few):
        # All its parts may have failed by chance, so its interval reaches past its rivals' mean,
        # by as much as if each part were one game between even bots.
        gap = theta[bot] - np.delete(theta, bot).mean()
        moved = tied if bot in tied else [bot]
        clustered[np.ix_(moved, moved)] += (gap / Z95) ** 2 + 4 / bunches[bot].parts
    # The ratings are relative to this weighted mean.
    origin = np.array([name in fixed or not fixed for name in names], np.float64)
    origin /= origin.sum()
    elo = (levels.mean() if fixed else BASE_ELO) + ELO_PER_LOG * (theta - origin @ theta)
    elo[tied] = levels  # to the last bit, so that equal anchors tie
    return Ratings(
        names=names,
        elo=elo,
        covariance=ELO_PER_LOG**2 * model.relative(clustered, origin),
        model_covariance=ELO_PER_LOG**2 * model.relative(independent, origin),
        games=games,
        groups=graph.groups(names, lost),
        anchors=list(fixed),
        unsure=[name for name, bot in zip(names, bunches, strict=True) if bot.too_few],
    )


def _noise_of(bunches: Sequence[Bunches], sample: Sample, weights: Floats, theta: Floats) -> Floats:
    """What bunched forfeits add to the noise of these games, as links between bots."""
    at = weights < 1
    sample = Sample(sample.bots, sample.lineups[:, at], sample.games[at], sample.losses[:, at])
    cautious, rates = np.array([(bot.cautious, bot.rate) for bot in bunches]).T
    chances, _ = model.evaluate(sample, theta, np.zeros_like(theta))
    seated, pairs = sample.lineups, folding.seat_pairs(len(sample.lineups))
    noise = bunching.noise(cautious[seated], rates[seated], chances, pairs)
    return model.by_pair(sample, weights[at] ** 2 * sample.games * noise)


def _choose_anchors(names: list[str], anchors: dict[str, float]) -> dict[str, float]:
    if not anchors:
        return {ANCHOR_BOT: BASE_ELO} if ANCHOR_BOT in names else {}
    for name, elo in anchors.items():
        if name not in names:
            listed = ", ".join(sorted(names))
            raise RatingError(f"the anchor {name!r} played no game here. Choose one of: {listed}")
        if not math.isfinite(elo):
            raise RatingError(f"the anchor's Elo is {elo}. Give a finite number, such as 1500")
    if max(anchors.values()) - min(anchors.values()) > MAX_ANCHOR_GAP:
        raise RatingError(f"the anchors are over {MAX_ANCHOR_GAP:,} Elo apart. Give closer ones")
    return anchors
