"""Chooses who meets whom in a tournament, and adds up their games."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from durak_ladder.ratings.sums.by_deal import DealSums
from durak_ladder.ratings.sums.losses import Meetings
from durak_referee.spec import MatchSpec
from durak_rules import End, Outcome

MAX_LINEUPS = 5000


def count_lineups(bots: int, seats: int, gauntlet: bool) -> int:
    return math.comb(bots - 1, seats - 1) if gauntlet else math.comb(bots, seats)


def lineups(field: MatchSpec, seats: int, gauntlet: bool = False) -> list[MatchSpec]:
    """Returns a match for every choice of `seats` of the field's bots, each on deals of its own.

    Every pair thus plays equally often. A gauntlet keeps the choices that hold the first bot.
    """
    fixed = field.bots[:1] if gauntlet else ()
    count = len(field.deals)
    return [
        replace(field, bots=fixed + others, deals=range(number * count, (number + 1) * count))
        for number, others in enumerate(combinations(field.bots[len(fixed) :], seats - len(fixed)))
    ]


def without_first(matches: Sequence[MatchSpec], deals: int) -> list[MatchSpec]:
    """Returns what is left of the line-ups after their first `deals` deals."""
    return [
        replace(match, deals=range(max(deals, match.deals.start), match.deals.stop))
        for match in matches
        if match.deals.stop > deals
    ]


class Scores:
    """Adds up what the standings and the crosstable need, without keeping the games."""

    def __init__(self) -> None:
        self.results = DealSums()
        self.deals = self.games = 0
        self.forfeits: Counter[str] = Counter()
        self._meetings = Meetings()

    def add_deal(self, games: Sequence[tuple[Sequence[str], Outcome, int | None]]) -> None:
        """Takes the next deal's games, leg by leg: the players, the outcome and the part."""
        self.results.add_deal([(players, outcome.losers) for players, outcome, _ in games])
        for leg, (players, (end, losers), part) in enumerate(games):
            self._meetings.add(players, 1, [(seat, 1 / len(losers)) for seat in losers])
            forfeiter = players[losers[0]] if end is End.FORFEIT else None
            self.results.forfeits.add_local_game(players, forfeiter, ("", self.deals, leg), part)
            if forfeiter:
                self.forfeits[forfeiter] += 1
        self.deals += 1
        self.games += len(games)

    def between(self, bot: str, other: str) -> tuple[float | None, int] | None:
        return self._meetings.between(bot, other)
