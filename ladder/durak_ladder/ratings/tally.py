"""Adds up a run's games, in memory that does not grow with them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from durak_ladder.ratings.sums.forfeits import ForfeitsByPart, ForfeitStats
from durak_ladder.ratings.sums.losses import forfeiter, score, twelfths_lost
from durak_referee.result import Cause, Fault, Game
from durak_referee.spec import MatchSpec
from durak_rules.records import Record


@dataclass
class BotTally:
    """`deal_scores` counts the deals by the bot's mean score in them.

    `first_forfeits` holds the number, the fault and the record of the first game of each cause.
    """

    games: int = 0
    deal_scores: Counter[float] = field(default_factory=Counter)
    forfeits: Counter[Cause] = field(default_factory=Counter)
    first_forfeits: dict[Cause, tuple[int, Fault, Record]] = field(default_factory=dict)


class Tally:
    def __init__(self) -> None:
        self.deals = self.games = self.decisions = 0
        self.last_deal = -1
        self.bots: defaultdict[str, BotTally] = defaultdict(BotTally)
        self._forfeits = ForfeitsByPart()

    def add_deal(self, match: MatchSpec, games: list[Game]) -> None:
        self.deals += games[0].deal != self.last_deal
        self.last_deal = games[0].deal
        for game in games:
            self.games += 1
            self.decisions += len(game.moves)
            if game.part is not None:
                culprit = match.bots[forfeiter(game)].name if game.fault else None
                origin = match.seed, game.deal, game.leg
                self._forfeits.add_local_game(match.names, culprit, origin, game.part)
            if game.fault:
                loser = self.bots[match.bots[forfeiter(game)].name]
                loser.forfeits[game.fault.cause] += 1
                if game.fault.cause not in loser.first_forfeits:
                    first = self.games, game.fault, game.record(match.seed, match.names)
                    loser.first_forfeits[game.fault.cause] = first
        for bot, lost in zip(match.bots, twelfths_lost(games), strict=True):
            tally = self.bots[bot.name]
            tally.games += len(games)
            tally.deal_scores[score(lost, len(games))] += 1

    def forfeit_stats(self) -> dict[str, ForfeitStats]:
        """Returns what is known of each bot that has forfeited."""
        return self._forfeits.measure({name: bot.games for name, bot in self.bots.items()})
