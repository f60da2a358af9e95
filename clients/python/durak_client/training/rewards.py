"""What the end of a game is worth to a learner."""

from functools import cache

from durak_rules import Outcome


@cache
def rewards_of(outcome: Outcome, seats: int) -> tuple[float, ...]:
    """Each seat's score minus the table's mean, so that they add up to 0."""
    mean = 1 - 1 / seats
    return tuple([outcome.score(seat) - mean for seat in range(seats)])
