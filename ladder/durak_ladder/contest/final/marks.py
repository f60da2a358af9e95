"""Plays each entry against the bot of a pass mark, until it is clearly above or below the mark.

A whole match is one observation, because one crash can lose all of its games. The test looks at the
matches at fixed counts. Early looks need strong evidence, so they add little to the error of the
last. Published verdicts are verified by this code, so other numbers need a new format of results.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from durak_ladder.contest.final.plan import Plan
from durak_ladder.ratings.sums import by_lineup, losses
from durak_ladder.store.matches.finals import FinalMatch

MOST_GAMES = 6000
"""This many games nearly always decide an entry that is 3 points from the mark."""
LONGEST_MATCH = 60
FIRST_LOOK = 16
CLEAR_EARLY, CLEAR_AT_LAST = 3.3, 2.2  # These are standard errors.

Passed = Literal["yes", "no", "close"]


class Verdict(BaseModel, frozen=True):
    team: str
    entry: int
    bot: str
    games: int
    score: float | None
    passed: Passed | None
    """This is None if the team was disqualified before its verdict."""


class Judgement(NamedTuple):
    passed: Passed | None
    matches: int
    """The verdict rests on this many matches. Without a verdict, the next look needs this many."""


def match_size(plan: Plan) -> int:
    return min(plan.match_games, LONGEST_MATCH)


def judge(scores: Sequence[float], mark: float, size: int) -> Judgement:
    """Takes an entry's scores in matches of `size` games, in the order of their numbers."""
    look, last = FIRST_LOOK, math.ceil(MOST_GAMES / size)
    while look <= len(scores):
        lead = sum(scores[:look]) - look * mark
        squares = sum((score - mark) ** 2 for score in scores[:look])
        # A few matches may have missed a rare crash, so allow for one that goes all the other way.
        unseen = (mark if lead > 0 else 1 - mark) ** 2
        needed = CLEAR_AT_LAST**2 * squares if look == last else CLEAR_EARLY**2 * (squares + unseen)
        if lead**2 > needed + 1e-9:
            return Judgement("yes" if lead > 0 else "no", look)
        if look == last:
            return Judgement("close", look)
        look = min(last, look * 3 // 2)
    return Judgement(None, look)


def is_for_a_mark(plan: Plan, lineup: Sequence[int]) -> bool:
    return lineup[-1] >= len(plan.entries)


def next_round(
    plan: Plan, played: Sequence[FinalMatch], barred: Collection[int]
) -> list[FinalMatch]:
    """Returns the matches that bring every open verdict to its next look."""
    lineups = [
        lineup
        for lineup, scores, judgement in _judged(plan, played)
        for _ in range(len(scores), 0 if lineup[0] in barred else judgement.matches)
    ]
    last, size = played[-1], match_size(plan)
    numbered = enumerate(lineups, last.number + 1)
    return [FinalMatch(number, last.round + 1, lineup, size) for number, lineup in numbered]


def verdicts(plan: Plan, played: Sequence[FinalMatch]) -> list[Verdict]:
    found = []
    for lineup, scores, judgement in _judged(plan, played):
        counted = scores[: judgement.matches]
        verdict = Verdict(
            team=plan.entries[lineup[0]].team,
            entry=lineup[0],
            bot=plan.bots[lineup[-1]].name,
            games=len(counted) * match_size(plan),
            score=round(math.fsum(counted) / len(counted), 4) if counted else None,
            passed=judgement.passed,
        )
        found.append(verdict)
    return found


def _judged(
    plan: Plan, played: Sequence[FinalMatch]
) -> Iterator[tuple[list[int], list[float], Judgement]]:
    """Yields the line-up of each team and mark. Copies of the mark's bot fill the other seats."""
    scores = defaultdict(list)
    for match in played:
        if is_for_a_mark(plan, match.lineup):
            lost = int(by_lineup.unpack_rows([match.sums], plan.seats).losses[0, 0])
            scores[tuple(match.lineup)].append(losses.score(lost, match.games))
    for number, mark in enumerate(plan.marks, len(plan.entries)):
        for team in plan.teams:
            lineup = [team, *[number] * (plan.seats - 1)]
            its = scores[tuple(lineup)]
            yield lineup, its, judge(its, mark.score, match_size(plan))
