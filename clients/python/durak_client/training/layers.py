"""The arithmetic of a `Network`, in whole numbers, so that every machine gets the same results.

Compiled code does not use this file. It gets the same function from layers.pxd.
"""

import numpy as np
from numpy.typing import NDArray

Shorts = NDArray[np.int16]


def forward(
    features: NDArray[np.uint16], first: Shorts, second: Shorts, last: Shorts, out: Shorts
) -> None:
    """Writes a row of `out` for each row of `features`. A weight of 1.0 is written 1 << 10."""
    for start in range(0, len(features), 64):  # Larger pieces would fall out of the cache.
        rows = slice(start, start + 64)
        sums = first[features[rows]].sum(1, np.int16)
        for weights in (second, last):
            units = np.maximum(sums, sums >> 4)
            exact = np.einsum("nu,vu->nv", units, weights, dtype=np.int32)
            sums = (exact >> 10).clip(-(1 << 15), (1 << 15) - 1).astype(np.int16)
        out[rows] = sums
