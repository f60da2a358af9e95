"""Elo ratings with 95% intervals and rank ranges, from all results at once."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from durak_ladder.ratings import graph, model
from durak_ladder.ratings.paired import ELO_PER_LOG, Z95
from durak_ladder.ratings.results import Results
from durak_ladder.ratings.sample import Floats, from_results

ANCHOR_BOT = "greedy"
BASE_ELO = 1500.0
PRIOR_ELO = 400.0  # the prior's standard deviation
PRIOR_PRECISION = (ELO_PER_LOG / PRIOR_ELO) ** 2
PRIOR_MARGIN = Z95 * PRIOR_ELO


class RatingError(ValueError):
    """The results cannot be rated as asked. The message is meant for the user."""


@dataclass(frozen=True)
class Standing:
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
    anchor: str | None  # None where the pool's mean is fixed

    @cached_property
    def standings(self) -> list[Standing]:
        """Every bot, best first."""
        return self.ranked(self.names)

    def ranked(self, names: Iterable[str]) -> list[Standing]:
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


def fit(results: Results, anchor: tuple[str, float] | None = None, prior: bool = True) -> Ratings:
    """Rate the results, with `anchor` fixing one bot's Elo.

    With no anchor, `greedy` is 1500 where it plays, and elsewhere the pool's mean is.

    >>> results = Results()
    >>> results.add_deal([(["mine", "greedy"], [1])], count=30)
    >>> results.add_deal([(["mine", "greedy"], [0])], count=10)
    >>> [(row.name, round(row.elo)) for row in fit(results, prior=False).standings]
    [('mine', 1691), ('greedy', 1500)]
    """
    if not results.numbers:
        return Ratings([], np.empty(0), np.empty((0, 0)), np.empty((0, 0)), [], [], None)
    names, deals = from_results(results)
    sample = deals.sample
    games = [round(count) for count in sample.games_played().tolist()]
    fixed, level = _choose_anchor(names, anchor)
    lost = graph.defeats(sample)
    if not prior and (cause := graph.obstacle(names, lost)):
        raise RatingError(
            f"no finite ratings without the prior: {cause}. Keep the prior, or add more games"
        )

    precision = np.full(len(names), PRIOR_PRECISION if prior else 0.0)
    theta = model.strengths(sample, precision, start=np.zeros(len(names)))
    clustered, independent = model.covariances(deals, theta, precision)
    # The ratings are relative to this weighted mean.
    origin = np.array([fixed in (None, name) for name in names], np.float64)
    origin /= origin.sum()
    return Ratings(
        names=names,
        elo=level + ELO_PER_LOG * (theta - origin @ theta),
        covariance=ELO_PER_LOG**2 * model.relative(clustered, origin),
        model_covariance=ELO_PER_LOG**2 * model.relative(independent, origin),
        games=games,
        groups=graph.groups(names, lost),
        anchor=fixed,
    )


def _choose_anchor(names: list[str], anchor: tuple[str, float] | None) -> tuple[str | None, float]:
    if anchor is None:
        return (ANCHOR_BOT if ANCHOR_BOT in names else None), BASE_ELO
    name, elo = anchor
    if name not in names:
        raise RatingError(
            f"the anchor {name!r} played no game here. Choose one of: {', '.join(sorted(names))}"
        )
    if not math.isfinite(elo):
        raise RatingError(f"the anchor's Elo is {elo}. Give a finite number, such as 1500")
    return anchor
