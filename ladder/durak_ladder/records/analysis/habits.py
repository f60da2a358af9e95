"""Sorts a bot's mistakes over many games into kinds."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from durak_ladder.records.analysis.mistakes import Mistake, Review
from durak_rules import PASS, TAKE, Move, Position


class Habit(StrEnum):
    """The names appear in JSON, in lower case, and must stay. The wording may change."""

    THROWS_AWAY = "throws away a won endgame"
    TAKES = "takes, where beating is better"
    BEATS = "beats, where taking is better"
    PASSES = "passes, where a throw-in is better"
    THROWS_IN = "throws in, where passing is better"
    SPENDS_TRUMP = "spends a trump, where a plain card is better"
    SAVES_TRUMP = "saves a trump, where playing it is better"
    WRONG_LEAD = "leads the wrong cards"
    WRONG_DEFENCE = "beats with the wrong card"
    WRONG_THROW_IN = "throws in the wrong card"


class Example(NamedTuple):
    game: int
    mistake: Mistake


@dataclass
class HabitCount:
    proven: int = 0
    estimated: int = 0
    example: Example | None = None  # This is the costliest mistake, with proven ones first.

    def add(self, example: Example) -> None:
        self.proven += example.mistake.proven
        self.estimated += not example.mistake.proven
        self.example = max(self.example or example, example, key=_importance)


@dataclass
class Habits:
    games: int = 0
    estimated_games: int = 0
    won_endgames: int = 0  # In these games, the bot could force a win at some point.
    found: defaultdict[Habit, HabitCount] = field(default_factory=lambda: defaultdict(HabitCount))

    def add(self, review: Review, seat: int) -> None:
        self.games += 1
        self.estimated_games += seat in review.estimated
        self.won_endgames += any(scores.get(seat) == 1 for scores in review.proof.scores.values())
        own = [mistake for mistake in review.mistakes if mistake.seat == seat]
        for mistake in own:
            position = review.record.position(mistake.move)
            self.found[habit_of(mistake, position)].add(Example(review.game, mistake))
        wins_let_go = [mistake for mistake in own if mistake.proven and mistake.before == 1]
        if wins_let_go and review.record.outcome.score(seat) < 1:
            self.found[Habit.THROWS_AWAY].add(Example(review.game, wins_let_go[-1]))

    def commonest_first(self) -> list[tuple[Habit, HabitCount]]:
        """Returns the habits by how often they occur, but thrown-away endgames always lead."""
        found = self.found.items()
        by_count = sorted(found, key=lambda item: -item[1].proven - item[1].estimated)
        return sorted(by_count, key=lambda item: item[0] is not Habit.THROWS_AWAY)


def habit_of(mistake: Mistake, position: Position) -> Habit:
    def has_trump(move: Move) -> bool:
        return any(card.suit == position.trump_card.suit for card in move.cards)

    played, better = mistake.played, mistake.better
    if TAKE in (played, better):
        return Habit.TAKES if played is TAKE else Habit.BEATS
    if PASS in (played, better):
        return Habit.PASSES if played is PASS else Habit.THROWS_IN
    if has_trump(played) != has_trump(better):
        return Habit.SPENDS_TRUMP if has_trump(played) else Habit.SAVES_TRUMP
    if not position.attacks:
        return Habit.WRONG_LEAD
    return Habit.WRONG_DEFENCE if mistake.seat == position.defender else Habit.WRONG_THROW_IN


def _importance(example: Example) -> tuple[bool, float]:
    return example.mistake.proven, example.mistake.cost
