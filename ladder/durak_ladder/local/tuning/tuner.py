"""Plays the games of a tuning: its rounds of candidates, and then the check of its pick."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random
from time import monotonic
from typing import NamedTuple

from durak_ladder.executors.base import Executor
from durak_ladder.local.parallel import Run
from durak_ladder.local.tuning import spsa
from durak_ladder.local.tuning.folder import Round, Tuning
from durak_ladder.local.tuning.ranges import Template, Value
from durak_ladder.ratings.match_summary import summarise
from durak_ladder.ratings.sums.losses import forfeiter, score, twelfths_lost
from durak_ladder.ratings.tally import Tally
from durak_referee.errors import ArenaError, BotError
from durak_referee.result import Game
from durak_referee.spec import BotSpec, MatchSpec

CANDIDATES = 2 * spsa.PAIRS
MOST_FORFEITERS = 5


class Budget(NamedTuple):
    rounds: int
    deals: int
    """In a round, each candidate plays this many deals against each opponent, once each."""
    round_games: int
    check_deals: int

    @staticmethod
    def of(games: int, opponents: int) -> "Budget":
        """Keeps about a fifth of the games for the check."""
        each = games * 4 // 5 // CANDIDATES
        # Each round starts all bots anew, which is worth it only for a fair number of games.
        rounds = max(4, min(20, each // opponents // 25), min(60, each // 500))
        if not (deals := each // rounds // opponents):
            raise ArenaError(f"{games} games are too few for so many opponents: raise --games")
        round_games = deals * opponents * CANDIDATES
        return Budget(rounds, deals, round_games, (games - rounds * round_games) // 2)

    def games_after(self, rounds: int) -> int:
        """Returns how many games are left to play after so many rounds."""
        return (self.rounds - rounds) * self.round_games + 2 * self.check_deals


class Tuner:
    """`field` holds the bot at the middle of its ranges, and then the opponents."""

    def __init__(self, template: Template, field: MatchSpec, budget: Budget, state: Tuning) -> None:
        self._template, self._budget, self._state = template, budget, state
        self._field = replace(field, seed=state.seed, notes_of=())
        self._middle = replace(field.bots[0], name="middle")
        self._opponents = field.bots[1:] or [self._middle]

    @property
    def pick(self) -> list[Value]:
        return self._template.values(spsa.best_guess([r.centre for r in self._state.rounds]))

    def play_round(self, executor: Executor, on_progress: Callable[[int], None]) -> None:
        """All candidates play the same deals from the same seats, so that luck cancels."""
        template, budget, rounds = self._template, self._budget, self._state.rounds
        centre = rounds[-1].centre if rounds else [0.5] * template.axes
        rng = Random(f"{self._field.seed}/{len(rounds)}".encode(errors="replace"))
        offsets = spsa.offsets(template.axes, len(rounds) / budget.rounds, rng)
        values = [template.values(spsa.moved(centre, offset)) for offset in offsets]
        first, *others = (self._bot(each, template.command(each)) for each in values)
        matches = []
        for number, opponent in enumerate(self._opponents, len(rounds) * len(self._opponents)):
            deals = range(number * budget.deals, (number + 1) * budget.deals)
            matches.append(
                replace(self._field, bots=(first, opponent), deals=deals, mirrored=False)
            )
        lost, played_out = [0] * CANDIDATES, 0
        run = Run(matches, executor, on_progress, others)
        for number, (match, games) in enumerate(run):
            lost[number % CANDIDATES] += twelfths_lost(games)[0]
            self._note_forfeits(match, games)
            played_out += not games[0].fault
        if not played_out:
            culprit, cause = next(iter(self._state.forfeits.items()))
            why = f"every game was forfeited, so there is nothing to tune. `{culprit}`: {cause}"
            raise BotError(why, run.reports[culprit].log.end())
        scores = [score(each, budget.round_games // CANDIDATES) for each in lost]
        centre = spsa.next_centre(centre, offsets, scores, budget.rounds)
        rounds.append(Round(values=values, scores=scores, centre=centre))

    def check(self, executor: Executor, on_progress: Callable[[int], None]) -> None:
        """Plays on deals that the search has not seen, so its luck cannot flatter the gain."""
        bots, first = (self._bot(self.pick, "pick"), self._middle), self._budget.games_after(0)
        deals = range(first, first + self._budget.check_deals)
        match, tally, started = replace(self._field, bots=bots, deals=deals), Tally(), monotonic()
        for _, games in (run := Run([match], executor, on_progress)):
            tally.add_deal(match, games)
            self._note_forfeits(match, games)
        reports = {name: run.reports[name] for name in match.names}
        self._state.check = summarise(match, tally, reports, monotonic() - started)

    def _bot(self, values: Sequence[Value], name: str) -> BotSpec:
        """However a bot was named or staged, its arguments are the last words of its command."""
        words = list(map(os.path.expanduser, self._template.arguments(values)))
        return replace(self._middle, name=name, run=(*self._middle.run[: -len(words)], *words))

    def _note_forfeits(self, match: MatchSpec, games: Sequence[Game]) -> None:
        for game in games:
            if game.fault and len(self._state.forfeits) < MOST_FORFEITERS:
                self._state.forfeits.setdefault(match.bots[forfeiter(game)].name, str(game.fault))
