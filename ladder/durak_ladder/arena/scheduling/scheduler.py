"""Chooses the line-up of the next match.

The provisional version with the fewest games plays next. If there is none, the match goes to the
board whose unsettled version has the fewest games. From a sample of line-ups, the scheduler picks
the one that would narrow that board's intervals most. Now and then it picks the least played
line-up instead, so that all bots meet.

Two bots of one side never meet. A side is an owner, or a single house bot.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from durak_ladder.arena.boards.board import Board
from durak_ladder.ratings.model import Floats, Indexes, game_weight
from durak_ladder.settings import Settings

CANDIDATES = 400
LEAST_PLAYED_EVERY = 5

Lineup = tuple[int, ...]
"""The ids of the versions at one table, in rising order."""


class _Need(NamedTuple):
    version: int
    seats: int
    is_new: bool
    games: int
    """This counts both the games that were played and those under way."""


class Scheduler:
    def __init__(self, settings: Settings, rng: Random | None = None) -> None:
        self._settings, self._rng = settings, rng or Random()
        self._chosen: Counter[int] = Counter()

    def choose(
        self, boards: Mapping[int, Board], sides: Mapping[int, int], under_way: Sequence[Lineup]
    ) -> Lineup | None:
        """Returns the next line-up, or None if no version needs games.

        `sides` maps each version that may play to its side.
        """
        if not (needs := self._needs(boards, sides, under_way)):
            return None
        # The fewest games go first, and not the widest interval. Otherwise a bot that always wins,
        # whose interval stays wide, would starve the other boards.
        first = max(needs, key=lambda need: (need.is_new, -need.games, -need.seats, need.version))
        seats, board = first.seats, boards[first.seats]
        # A provisional version gets games first. Otherwise any that is not yet settled will do.
        wanted = [first.version] if first.is_new else [n.version for n in needs if n.seats == seats]
        candidates = self._candidates(wanted, sides, seats)
        pending = [lineup for lineup in under_way if len(lineup) == seats]
        self._chosen[seats] += 1
        if self._chosen[seats] % LEAST_PLAYED_EVERY == 0:
            games = self._settings.match_games
            return min(candidates, key=lambda c: board.games_of(c) + games * pending.count(c))
        gains = _variance_saved(board, list(sides), candidates, pending, self._settings.match_games)
        return candidates[int(np.argmax(gains))]

    def in_need(
        self, boards: Mapping[int, Board], sides: Mapping[int, int], under_way: Sequence[Lineup]
    ) -> dict[int, set[int]]:
        """Returns, for each table size, the versions that need games there."""
        found: dict[int, set[int]] = {}
        for need in self._needs(boards, sides, under_way):
            found.setdefault(need.seats, set()).add(need.version)
        return found

    def _needs(
        self, boards: Mapping[int, Board], sides: Mapping[int, int], under_way: Sequence[Lineup]
    ) -> list[_Need]:
        """Lists who needs games, at the table sizes for which there are enough sides."""
        settings, needs = self._settings, []
        for seats in settings.seats:
            if len(set(sides.values())) < seats:
                continue
            board = boards[seats]
            pending = Counter(v for lineup in under_way if len(lineup) == seats for v in lineup)
            for version in sides:
                games = board.fresh_games(version) + pending[version] * settings.match_games
                _, margin = board.rating_of(version)
                is_new = games < max(1, settings.provisional_games)
                # A bot that always wins or loses never gets a tight interval, so games have a cap.
                if is_new or (margin > settings.rest_margin and games < settings.rest_games):
                    needs.append(_Need(version, seats, is_new, games))
        return needs

    def _candidates(self, wanted: list[int], sides: Mapping[int, int], seats: int) -> list[Lineup]:
        """Samples the line-ups that hold a wanted version, and no two versions of one side."""
        members = defaultdict(list)
        for version, side in sides.items():
            members[side].append(version)
        rng, all_sides = self._rng, list(members)
        found: dict[Lineup, None] = {}
        for _ in range(min(CANDIDATES, 4 * len(sides) ** (seats - 1) * len(wanted))):
            first = rng.choice(wanted)
            others = [side for side in rng.sample(all_sides, seats) if side != sides[first]]
            rest = [rng.choice(members[side]) for side in others[: seats - 1]]
            found[tuple(sorted([first, *rest]))] = None
        return list(found)


def _variance_saved(
    board: Board, playing: list[int], candidates: list[Lineup], pending: list[Lineup], games: int
) -> Floats:
    """Returns by how much each candidate would shrink the summed variance of those playing."""
    versions = list(dict.fromkeys([*playing, *(v for lineup in pending for v in lineup)]))
    index = {version: at for at, version in enumerate(versions)}
    strengths, covariance, bunched = board.beliefs(versions)

    def indexes_of(lineups: list[Lineup]) -> Indexes:
        return np.array([[index[version] for version in lineup] for lineup in lineups])

    def gain(at: Indexes) -> Floats:
        """Returns G, such that a match changes the covariance C to C - C[:, at] G C[at, :]."""
        odds = np.exp(strengths[at].min(axis=1, keepdims=True) - strengths[at])
        loses = odds / odds.sum(axis=1, keepdims=True)
        identity = np.eye(board.seats)
        worth = games * game_weight(bunched[at].sum(axis=1), board.seats)
        information = worth[:, None, None] * (loses[:, :, None] * (identity - loses[:, None, :]))
        among = covariance[at[:, :, None], at[:, None, :]]
        solved: Floats = np.linalg.solve(identity + information @ among, information)
        return solved

    for lineup in pending:
        at = indexes_of([lineup])
        covariance = covariance - covariance[:, at[0]] @ gain(at)[0] @ covariance[at[0]]
    reach = covariance[: len(playing)]
    squared, at = reach.T @ reach, indexes_of(candidates)
    saved: Floats = np.einsum("cij,cji->c", gain(at), squared[at[:, :, None], at[:, None, :]])
    return saved
