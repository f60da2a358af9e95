"""Judges a move by what its seat knew: as `search` does, but on many more samples.

Its evaluation at the end of the bout proved far nearer the truth than whole games of simple play.
"""

from collections.abc import Sequence
from math import sqrt
from random import Random

from durak_client.house.search.playouts import play_out
from durak_ladder.analysis.mistakes import Mistake
from durak_rules import Move, Position, View

LEAST_COST = 0.1
ROUNDS = (24, 48, 96)
FINAL_SAMPLES = 600
SPREAD = 0.3
"""The usual standard deviation of the difference between two moves' scores on one sample."""


def estimate(number: int, view: View, played: Move) -> Mistake | None:
    """Takes a view and never the position, so that no hidden card can sway it."""
    rng = Random(number)
    others = [move for move in view.legal_moves if move is not played]
    gains, samples = dict.fromkeys(others, 0.0), 0
    for more in ROUNDS:
        if not others:
            return None
        own, *theirs = _totals(view, [played, *others], more, rng)
        samples += more
        for move, total in zip(others, theirs, strict=True):
            gains[move] += total - own
        enough = (LEAST_COST - SPREAD / sqrt(samples)) * samples
        leading = sorted(others, key=lambda move: -gains[move])[: (len(others) + 1) // 2]
        others = [move for move in leading if gains[move] >= enough]
    if not others:
        return None
    # Fresh samples, as the best of several moves has had more than its share of luck.
    totals = _totals(view, [others[0], played], FINAL_SAMPLES, rng)
    before, after = (round(total / FINAL_SAMPLES, 2) for total in totals)
    mistake = Mistake(number, view.seat, played, others[0], before, after, proven=False)
    return mistake if round(mistake.cost, 2) >= LEAST_COST else None


def _totals(view: View, moves: Sequence[Move], samples: int, rng: Random) -> list[float]:
    """All moves meet the same cards, so that the luck of the samples cancels out."""
    worlds = [Position.sample(view, rng) for _ in range(samples)]
    return [sum([play_out(world.copy(), move, rng)[0] for world in worlds]) for move in moves]
