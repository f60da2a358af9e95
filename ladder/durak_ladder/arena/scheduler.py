"""Chooses the next match."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from random import Random

import numpy as np

from durak_ladder.arena.board import Board
from durak_ladder.arena.settings import Settings
from durak_ladder.ratings import bunching
from durak_ladder.ratings.sample import Floats, Indexes

CANDIDATES = 400
LEAST_PLAYED_EVERY = 5

Lineup = tuple[int, ...]
"""Version ids, in rising order."""


class Scheduler:
    def __init__(self, settings: Settings, rng: Random | None = None) -> None:
        self._settings, self._rng = settings, rng or Random()
        self._chosen: Counter[int] = Counter()

    def choose(
        self, boards: Mapping[int, Board], sides: Mapping[int, int], under_way: Sequence[Lineup]
    ) -> Lineup | None:
        """`sides` maps each version that may play to its owner. None means that all can rest."""
        needs = [
            (need, seats, version)
            for seats in self._settings.seats
            if len(set(sides.values())) >= seats
            for version, need in self._needs(boards[seats], sides, under_way).items()
        ]
        if not needs:
            return None
        (is_new, _), seats, version = max(needs, key=lambda row: (row[0], -row[1], row[2]))
        board = boards[seats]
        # A provisional version gets games first. Otherwise any that is not yet settled will do.
        wanted = [version] if is_new else [row[2] for row in needs if row[1] == seats]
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
        """For each table size that can be filled, the versions that need games there."""
        return {
            seats: set(self._needs(boards[seats], sides, under_way))
            for seats in self._settings.seats
            if len(set(sides.values())) >= seats
        }

    def _needs(
        self, board: Board, sides: Mapping[int, int], under_way: Sequence[Lineup]
    ) -> dict[int, tuple[bool, float]]:
        """For each version that needs games: whether it is new, and how badly."""
        settings, needs = self._settings, {}
        pending = Counter(v for lineup in under_way if len(lineup) == board.seats for v in lineup)
        for version in sides:
            played = board.fresh_games(version)
            games = played + pending[version] * settings.match_games
            margin = board.rating_of(version)[1]
            if games < max(1, settings.provisional_games):
                needs[version] = True, -float(games)
            # The interval of a bot that always wins or loses never gets tight, hence the cap.
            elif margin > settings.rest_margin and games < settings.rest_games:
                # By games rather than by width, or such a bot would starve the other boards.
                needs[version] = False, -float(games)
        return needs

    def _candidates(self, wanted: list[int], sides: Mapping[int, int], seats: int) -> list[Lineup]:
        """A sample of the line-ups that hold a wanted version and no two of one side."""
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
    """By how much each candidate would shrink the summed variance of the playing versions."""
    versions = list(dict.fromkeys([*playing, *(v for lineup in pending for v in lineup)]))
    index = {version: at for at, version in enumerate(versions)}
    strengths, covariance, bunched = board.beliefs(versions)

    def places(lineups: list[Lineup]) -> Indexes:
        return np.array([[index[version] for version in lineup] for lineup in lineups])

    def gain(at: Indexes) -> Floats:
        """G, such that a match changes the covariance C to C - C[:, at] G C[at, :]."""
        odds = np.exp(strengths[at].min(axis=1, keepdims=True) - strengths[at])
        loses = odds / odds.sum(axis=1, keepdims=True)
        identity = np.eye(board.seats)
        worth = games * bunching.weight(bunched[at].sum(axis=1), board.seats)
        information = worth[:, None, None] * (loses[:, :, None] * (identity - loses[:, None, :]))
        among = covariance[at[:, :, None], at[:, None, :]]
        solved: Floats = np.linalg.solve(identity + information @ among, information)
        return solved

    for lineup in pending:
        at = places([lineup])
        covariance = covariance - covariance[:, at[0]] @ gain(at)[0] @ covariance[at[0]]
    reach = covariance[: len(playing)]
    squared, at = reach.T @ reach, places(candidates)
    saved: Floats = np.einsum("cij,cji->c", gain(at), squared[at[:, :, None], at[:, None, :]])
    return saved
