"""Turns the results of games into Elo ratings, 95% intervals and verdicts.

`sums` adds up the games: by deal for tournaments and record files, and by line-up for ladders and
finals. `fit` rates either kind by the `model`, and gets their covariance from `intervals`. A single
match needs no fit: `match_intervals` gives its scores, and `sequential` decides when it can stop.

A final is verified by fitting it again, so a change to `fit_pool`'s numbers needs a new `FORMAT`
for a final's results, with the old method kept. Whatever a single match imports must load without
numpy, which is slow to start.
"""

import math
import os

Z95 = 1.959963984540054  # A 95% interval reaches this many standard errors to either side.
ELO_PER_LOG = 400 / math.log(10)  # One natural-log unit of strength is this many Elo.


def use_one_thread() -> None:
    """Keeps numpy to one thread, if it has not been imported yet.

    Its threads would wait for each other on cores that matches fill, and each reserves memory.
    """
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
