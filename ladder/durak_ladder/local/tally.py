"""Adds up a run's games, in memory that does not grow with them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from durak_ladder.ratings.losses import forfeiter, score, twelfths_lost
from durak_ladder.ratings.parts import Bunches, Parts
from durak_referee.result import Cause, Fault, Game
from durak_referee.spec import MatchSpec
from durak_rules.records import Record


@dataclass
class BotTally:
    games: int = 0
    deal_scores: Counter[float] = field(default_factory=Counter)
    """How many deals had each mean score."""
    forfeits: Counter[Cause] = field(default_factory=Counter)
    first_forfeits: dict[Cause, tuple[int, Fault, Record]] = field(default_factory=dict)
    """For each cause, the first game's number, from 1, its fault and its record."""


class Tally:
    def __init__(self) -> None:
        self.deals = self.games = self.decisions = 0
        self.last_deal = -1
        self.bots: defaultdict[str, BotTally] = defaultdict(BotTally)
        self._parts = Parts()

    def add_deal(self, match: MatchSpec, games: list[Game]) -> None:
        self.deals += games[0].deal != self.last_deal
        self.last_deal = games[0].deal
        for game in games:
            self.games += 1
            self.decisions += len(game.moves)
            culprit = match.bots[forfeiter(game)].name if game.fault else None
            if game.part is not None:
                origin = match.seed, game.deal, game.leg
                self._parts.add_local_game(match.names, culprit, origin, game.part)
            if game.fault:
                loser = self.bots[match.bots[forfeiter(game)].name]
                loser.forfeits[game.fault.cause] += 1
                if game.fault.cause not in loser.first_forfeits:
                    first = self.games, game.fault, game.record(match.seed, match.names)
                    loser.first_forfeits[game.fault.cause] = first
        for bot, lost in zip(match.bots, twelfths_lost(games), strict=True):
            self.bots[bot.name].games += len(games)
            self.bots[bot.name].deal_scores[score(lost, len(games))] += 1

    def bunches(self) -> dict[str, Bunches]:
        """Measures the bots that have forfeited."""
        return self._parts.measure({name: bot.games for name, bot in self.bots.items()})
