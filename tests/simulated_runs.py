"""Simulates local runs with their own parts, sums and intervals, and dice in place of bots."""

from concurrent.futures import Future
from random import Random

import numpy as np
from simulated import chances

from durak_ladder.local.duel import deal_losses
from durak_ladder.local.parallel import Run
from durak_ladder.local.tournament import Scores, lineups
from durak_ladder.ratings.fit import fit
from durak_ladder.ratings.match_intervals import mean_score
from durak_ladder.ratings.sequential import Duel, SequentialTest
from durak_ladder.ratings.tally import Tally
from durak_referee.result import BotReport, Cause, Fault, Game, MatchResult
from durak_referee.spec import BotKind, BotSpec, MatchSpec
from durak_rules import End, Outcome

FLAKY = "flaky"


class Dice:
    """An executor on which `FLAKY` forfeits a share of its parts whole, and of its other games."""

    def __init__(self, elo, slots, seed, whole=0.15, scattered=0):
        self.elo, self.slots, self.whole, self.scattered = elo, slots, whole, scattered
        self.rng = Random(seed)

    def field(self, deals, names=None):
        bots = tuple(BotSpec(name, BotKind.HOUSE, ()) for name in names or self.elo)
        return MatchSpec(bots, "dice", range(deals))

    def submit(self, part, on_games):
        seating, leg = tuple(range(len(part.bots))), part.only_leg
        odds = chances([self.elo[name] for name in part.names]).tolist()
        rate = (self.rng.random() < self.whole or self.scattered) if FLAKY in part.names else 0
        games = []
        for deal in part.deals:
            outcome, fault = Outcome(End.FOOL, tuple(self.rng.choices(seating, odds))), None
            if self.rng.random() < rate:
                outcome = Outcome(End.FORFEIT, (part.names.index(FLAKY),))
                fault = Fault(Cause.CRASHED, "")
            games.append(Game(deal, leg, seating, b"", outcome, fault))
        future = Future()
        future.set_result(MatchResult(games, [BotReport() for _ in seating]))
        return future

    def true_losses(self, names):
        """Returns each seat's share of the losses in the long run, forfeits included."""
        rate = 1 - (1 - self.whole) * (1 - self.scattered) if FLAKY in names else 0
        played = chances([self.elo[name] for name in names])
        return (1 - rate) * played + rate * (np.array(names) == FLAKY)


def match(dice, deals):
    """Returns each bot's score as `durak match` gives it, and the tally."""
    tally, seats = Tally(), len(dice.elo)
    for part, games in Run([dice.field(deals)], dice):
        tally.add_deal(part, games)
    table = tally.forfeit_stats()
    scores = [mean_score(tally.bots[bot].deal_scores, seats, seats, bot, table) for bot in dice.elo]
    return scores, tally


def tournament(dice, deals, seats):
    scores = Scores()
    for part, games in Run(lineups(dice.field(deals), seats), dice):
        scores.add_deal([(game.players(part.names), game.outcome, game.part) for game in games])
    return fit(scores.results), scores


def sequential(dice, elo0, elo1):
    """Tests the first bot against the second, beside any others. Returns the test and the tally."""
    new, old, *others = dice.elo
    spec = dice.field(100_000, [new, *(others or [old])])
    stand_ins = dice.field(0, [old]).bots[:1] if others else ()
    tally, seats = Tally(), len(spec.bots)
    test, duel = SequentialTest(elo0, elo1, seats), Duel(new, old, not others, tally.forfeit_stats)

    def counted():
        for part, games in Run([spec], dice, stand_ins=stand_ins, may_stop_early=True):
            tally.add_deal(part, games)
            yield part, games

    for losses in deal_losses(counted(), seats):
        test.add(losses, duel)
        if test.verdict != "undecided":
            break
    return test, tally
