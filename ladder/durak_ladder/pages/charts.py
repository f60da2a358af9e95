"""The geometry of the site's charts, in percent of their boxes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from durak_ladder.store.bots.read_bots import Point
from durak_ladder.store.views import Rating

SPAN = 10_000
"""The side of the box that a line is drawn in. Whole numbers are quicker to write."""


class Scale(NamedTuple):
    low: int
    high: int
    step: int

    @staticmethod
    def covering(values: Sequence[float]) -> "Scale":
        """Round numbers, with about four steps between them."""
        least, most = min(values, default=1500) - 1, max(values, default=1500) + 1
        step = next((s for s in (10, 25, 50, 100, 200, 500) if most - least <= 4 * s), 1000)
        return Scale(math.floor(least / step) * step, math.ceil(most / step) * step, step)

    @property
    def ticks(self) -> range:
        return range(self.low, self.high + 1, self.step)

    def at(self, value: float) -> float:
        return round(100 * min(1, max(0, (value - self.low) / (self.high - self.low))), 2)


class RatingChart(NamedTuple):
    scale: Scale
    line: str
    band: str
    first: Point
    last: Point
    span: int = SPAN


def rating_chart(history: Sequence[Point], rating: Rating) -> RatingChart | None:
    """It ends on `rating`, which other matches and voids may have moved since the last point."""
    earlier = [point for point in history if point.games < rating.games]
    if not earlier:
        return None
    latest = Point(rating.games, history[-1].moment, rating.elo, rating.high - rating.elo)
    points = [*earlier, latest]
    # The first intervals are wide enough to flatten all the rest, so they may run off the chart.
    later = points[len(points) // 10 :]
    edges = [p.elo + side * p.margin for p in later for side in (-1, 1)]
    scale, start = Scale.covering(edges + [p.elo for p in points]), points[0].games

    across, down = SPAN / (latest.games - start), SPAN / (scale.high - scale.low)
    xs = [round(across * (p.games - start)) for p in points]

    def path(side: int) -> list[str]:
        ys = [round(down * (scale.high - p.elo - side * p.margin)) for p in points]
        return [
            f"{x},{0 if y < 0 else SPAN if y > SPAN else y}" for x, y in zip(xs, ys, strict=True)
        ]

    band = path(1) + path(-1)[::-1]
    return RatingChart(scale, " ".join(path(0)), " ".join(band), points[0], points[-1])
