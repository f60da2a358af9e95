"""Who meets whom in a tournament."""

from dataclasses import replace
from itertools import combinations

from durak_referee.spec import MatchSpec


def round_robin(field: MatchSpec, seats: int) -> list[MatchSpec]:
    """One match for every choice of `seats` of the field's bots, each on deals of its own."""
    count = len(field.deals)
    return [
        replace(field, bots=bots, deals=range(number * count, (number + 1) * count))
        for number, bots in enumerate(combinations(field.bots, seats))
    ]
