"""Searches a cube by simultaneous perturbation (SPSA), in rounds of candidates.

Each pair of candidates lies on opposite sides of a centre, along all axes at once. The centre then
moves towards those that scored better. The benchmark `optimisers` compares this with libraries.
"""

from collections.abc import Sequence
from random import Random
from statistics import fmean, pstdev

PAIRS = 6
# These are shares of a range. Wide steps rise above the noise, and narrow ones find the very top.
FIRST_REACH, LAST_REACH = 0.3, 0.1
SURVEY = 0.15
"""This share of the rounds tries any distance from the centre, so a report sees all values."""
GAIN = 2.5

Point = list[float]


def offsets(axes: int, progress: float, rng: Random) -> list[Point]:
    """Returns how far each candidate lies from the centre. `progress` goes from 0 to 1."""
    reach = FIRST_REACH * (LAST_REACH / FIRST_REACH) ** progress
    # The slight spread settles ties between choices at random.
    least, most = (0, 0.5) if progress < SURVEY else (0.99 * reach, 1.01 * reach)
    ones = [
        [rng.choice((-1, 1)) * rng.uniform(least, most) for _ in range(axes)] for _ in range(PAIRS)
    ]
    return [[sign * step for step in one] for one in ones for sign in (1, -1)]


def moved(centre: Point, offset: Point, times: float = 1.0) -> Point:
    return [min(1.0, max(0.0, at + times * step)) for at, step in zip(centre, offset, strict=True)]


def next_centre(centre: Point, tried: list[Point], scores: Sequence[float], rounds: int) -> Point:
    # Dividing by the scores' spread suits one gain to both small and large effects.
    spread = pstdev(scores) or 1.0
    slope = [
        fmean([step * score / spread for step, score in zip(axis, scores, strict=True)])
        for axis in zip(*tried, strict=True)
    ]
    return moved(centre, slope, GAIN / rounds**0.5)


def best_guess(centres: Sequence[Point]) -> Point:
    """Averages the later centres, each of which is off by its own noise."""
    return list(map(fmean, zip(*centres[len(centres) // 2 :], strict=True)))
