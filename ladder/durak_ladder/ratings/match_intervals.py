"""Estimates one match's scores and Elo difference, with 95% intervals that count deals.

`counts` maps a bot's mean score over one deal's games, from 0 to 1, to how many deals had it.
`table` holds the bots at its table that have forfeited.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from durak_ladder.ratings import ELO_PER_LOG, Z95
from durak_ladder.ratings.sums.forfeits import ForfeitStats, added_noise

# The scatter of this many deals of even games is added. The `intervals` benchmark chose it.
_PADDING_DEALS = 3
# From the scatter of 100 coin flips on, the plain normal interval holds.
_AMPLE_SCATTER = 25.0


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


def mean_score(
    counts: Mapping[float, int],
    games_per_deal: int,
    seats: int,
    bot: str = "",
    table: Mapping[str, ForfeitStats] = {},
) -> Estimate:
    """Returns the bot's score, or raises ValueError if there are no deals.

    >>> score = mean_score({1.0: 1}, games_per_deal=2, seats=2)
    >>> score.value, round(score.low, 2), score.high
    (1.0, 0.21, 1.0)
    """
    deals = sum(counts.values())
    if deals < 1 or games_per_deal < 1 or seats < 2:
        raise ValueError("a score needs at least one deal, one game a deal and two seats")
    if not all(0 <= score <= 1 and count >= 0 for score, count in counts.items()):
        raise ValueError("counts must map scores from 0 to 1 to numbers of deals")
    mean = math.fsum(score * count for score, count in counts.items()) / deals
    scatter = math.fsum((score - mean) ** 2 * count for score, count in counts.items())
    bunched = added_noise(bot, 1 - mean, table) * deals / games_per_deal

    # The normal interval collapses on few deals, a perfect score or identical bots. Wilson's does
    # not. It needs the number of coin flips that the deals are worth: one each if a deal is won or
    # lost whole, more as they prove steadier than that.
    padding = _PADDING_DEALS * (seats - 1) / seats**2 / games_per_deal
    flips = deals * (deals * mean * (1 - mean) + padding) / (scatter + bunched + padding)
    if few := [stats.parts for stats in table.values() if stats.too_few]:
        # All parts may have failed by chance, so none is worth more than one flip.
        return Estimate(mean, *_wilson(mean, min(flips, *few)))
    low, high = _wilson(mean, flips)

    trust = min(scatter / _AMPLE_SCATTER, 1.0) * (scatter / (scatter + bunched) if bunched else 1)
    margin = Z95 * math.sqrt(scatter + bunched) / deals
    low += trust * (mean - margin - low)
    high += trust * (mean + margin - high)
    return Estimate(mean, max(low, 0.0), min(high, 1.0))


def elo_difference(
    counts: Mapping[float, int],
    games_per_deal: int,
    bot: str = "",
    table: Mapping[str, ForfeitStats] = {},
) -> Estimate:
    """Returns the Elo of the bot that `counts` describes, minus that of its one opponent.

    The value is always finite, but the far end of a clean sweep's interval is infinite.

    >>> round(elo_difference({0.5: 50, 1.0: 50}, games_per_deal=2).value)
    191
    """
    score = mean_score(counts, games_per_deal, 2, bot, table)
    # A clean sweep counts as if one more game had been drawn.
    least = 0.5 / (sum(counts.values()) * games_per_deal + 1)
    value = _elo({0.0: least, 1.0: 1 - least}.get(score.value, score.value))
    low = _elo(score.low) if score.low > 0 else -math.inf
    high = _elo(score.high) if score.high < 1 else math.inf
    return Estimate(value, low, high)


def _wilson(mean: float, flips: float) -> tuple[float, float]:
    pull = Z95**2 / flips

    def lower(share: float) -> float:
        # This form of the root is exactly 0 for a share of 0.
        return share**2 / (share + pull / 2 + math.sqrt(pull * share * (1 - share) + pull**2 / 4))

    return lower(mean), 1 - lower(1 - mean)


def _elo(score: float) -> float:
    return ELO_PER_LOG * math.log(score / (1 - score))
