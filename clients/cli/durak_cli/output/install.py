"""Tells the user whether this install is compiled, and whether its binaries are stale."""

from functools import cache

from durak_cli.output.terminal import note
from durak_referee import compiled

LONG_RUN_SECONDS = 10.0


def version_line() -> str:
    from importlib.metadata import version  # It is slow to load, and few commands need it.

    return f"{version('durak-arena')} ({'compiled' if compiled.is_compiled() else 'interpreted'})"


@cache  # The cache makes it print only once.
def mention_fast_build() -> None:
    if not compiled.is_compiled():
        note(
            "This install is interpreted, and a compiled one is several times faster. Install a C "
            "compiler and Python's headers (apt install gcc python3-dev). Then run make setup in a "
            "clone, or pip install the source again with --force-reinstall --no-cache-dir.",
            style="yellow",
        )


def warn_if_stale() -> None:
    if compiled.is_stale():
        note(
            "The compiled core was built from other sources than those beside it: "
            "run make setup, or install again.",
            style="yellow",
        )
