"""Lays out the chart of a version's rating over time."""

from collections.abc import Sequence
from typing import NamedTuple

from durak_ladder.pages.rendering import Scale
from durak_ladder.store.bots.read_bots import RatingPoint
from durak_ladder.store.public import Rating

SPAN = 10_000
"""The chart is drawn in a square of this side, so that whole numbers are precise enough."""


class RatingChart(NamedTuple):
    scale: Scale
    line: str
    band: str
    first: RatingPoint
    last: RatingPoint
    span: int = SPAN


def rating_chart(history: Sequence[RatingPoint], rating: Rating) -> RatingChart | None:
    """The line ends on `rating`, which may have moved since the version's last match."""
    earlier = [point for point in history if point.games < rating.games]
    if not earlier:
        return None
    latest = RatingPoint(rating.games, history[-1].moment, rating.elo, rating.high - rating.elo)
    points = [*earlier, latest]
    # The first intervals are wide enough to flatten all the rest, so they may run off the chart.
    later = points[len(points) // 10 :]
    edges = [p.elo + side * p.margin for p in later for side in (-1, 1)]
    scale, start = Scale.covering(edges + [p.elo for p in points]), points[0].games

    across, down = SPAN / (latest.games - start), SPAN / (scale.high - scale.low)
    xs = [round(across * (p.games - start)) for p in points]

    def path(side: int) -> list[str]:
        ys = [round(down * (scale.high - p.elo - side * p.margin)) for p in points]
        return [f"{x},{min(max(y, 0), SPAN)}" for x, y in zip(xs, ys, strict=True)]

    band = path(1) + path(-1)[::-1]
    return RatingChart(scale, " ".join(path(0)), " ".join(band), points[0], points[-1])
