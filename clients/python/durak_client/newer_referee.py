"""Reports what a newer referee sends that this SDK does not know, instead of guessing."""

import sys
from enum import StrEnum
from functools import cache
from typing import cast

from durak_rules import End
from durak_rules.events import SEAT_COUNTS
from durak_rules.position import RULES

UPGRADE = "upgrade durak-arena to the referee's version"


class UnknownError(ValueError):
    """A turn cannot be read, because it holds something that the SDK does not know."""

    def __str__(self) -> str:
        return f"the referee sent {self.args[0]} that this SDK does not know: {UPGRADE}"


class _NewerEnd(StrEnum):
    UNKNOWN = "unknown"


UNKNOWN_END = cast(End, _NewerEnd.UNKNOWN)
"""This acts like an `End`, but is not one, because no record or filter may hold it."""


def stop_at_other_rules(rules: str, seats: int) -> None:
    if rules != RULES:
        sys.exit(
            f"The referee plays by the rules {rules!r}, and this bot knows only "
            f"{RULES!r}. Use a referee that plays those, or {UPGRADE}."
        )
    if seats > max(SEAT_COUNTS):
        sys.exit(
            f"The referee seats {seats} players, and this bot knows the rules for at most "
            f"{max(SEAT_COUNTS)}. Use a smaller table, or {UPGRADE}."
        )


@cache  # The warning is printed only once.
def warn_of_moves() -> None:
    print(f"Leaving out legal moves that this SDK does not know: {UPGRADE}.", file=sys.stderr)
