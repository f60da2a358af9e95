"""Elo ratings. numpy is not imported here, so that `results` and `paired` load without it."""

import os


def use_one_thread() -> None:
    """Call it before numpy is imported.

    Its threads would wait for each other on cores that matches fill, and each reserves memory.
    """
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
