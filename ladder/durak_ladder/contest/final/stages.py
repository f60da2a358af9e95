"""Decides who plays whom in a final.

The opening takes a quarter of the budget, and all entries play equally often in it. The later
rounds go to each holder of a prize place and the teams that may still pass it, above all to the
closest pairs. So the top places are decided mainly among the top teams, and lower ranks stay
coarse. The final ends when those places are settled, or when the budget is spent.
"""

from collections.abc import Collection, Sequence
from itertools import count, islice
from random import Random
from typing import NamedTuple

import numpy as np

from durak_ladder.contest.final.ranking import Ranking
from durak_ladder.store.matches.finals import FinalMatch

OPENING_SHARE = 0.25
OPENING_SWEEPS = 4
"""If the budget allows, the opening has this many sweeps or more, so bots meet many rivals."""
SMALL_FIELD = 16
"""With up to this many entries, the opening has enough sweeps for all of them to meet."""
ROUNDS = 30
ROUND_MATCHES = 4
SHORT_MATCH = 12


def opening_size(budget: int, entries: int, seats: int, most: int) -> int:
    """Returns the games in a match of the opening: as many as can be, as starting bots is slow."""
    sweeps = max(OPENING_SWEEPS, entries // 2 if entries <= SMALL_FIELD else 0)
    wanted = max(SHORT_MATCH, int(budget * OPENING_SHARE) // entries // sweeps)
    return max(1, min(most, wanted, budget // entries) // seats) * seats


def round_size(budget: int) -> float:
    """Returns the number of games in a whole round after the opening."""
    return budget * (1 - OPENING_SHARE) / ROUNDS


def later_size(round_games: float, seats: int, least: int, most: int) -> int:
    """Returns the number of games in one match of a round after the opening."""
    return min(max(int(round_games / ROUND_MATCHES) // seats * seats, least), most)


class Stages(NamedTuple):
    """Derives each round from the seed and the results so far, so a restart changes nothing."""

    seed: str
    entries: int
    teams: Collection[int]
    """These entries compete. The others are reference or house bots."""
    seats: int
    places: int
    opening_games: int
    match_games: int
    """No match is longer than on the ladder, or a bot would have more tables on its one clock."""

    def next_round(
        self, played: Sequence[FinalMatch], budget: int, barred: Collection[int] = ()
    ) -> list[FinalMatch]:
        """Returns the next matches, or none once the places are settled or the budget is spent."""
        active = [entry for entry in range(self.entries) if entry not in barred]
        if not played:
            lineups = self._sweeps(active, range(1))
            return self._numbered(lineups, self.opening_games, played, budget)
        ranking = Ranking(self.entries, self.teams, played)
        active = [entry for entry in active if not ranking.absent[entry]]
        pairs = ranking.open_pairs([team for team in active if team in self.teams], self.places)
        if not pairs or len(active) < self.seats:
            return []
        games, sweep = sum(match.games for match in played), len(active) * self.opening_games
        # No round is much longer than all before it, so that an easy final ends early.
        if (left := round((budget * OPENING_SHARE - games) / sweep)) > 0:
            done = max(1, round(games / sweep))
            size = self.opening_games
            lineups = self._sweeps(active, range(done, done + min(done, left)))
        else:
            wanted = min(games / 2, round_size(budget))
            size = later_size(wanted, self.seats, self.opening_games, self.match_games)
            rng = Random(f"round/{played[-1].round}/{self.seed}")
            matches = max(ROUND_MATCHES, round(wanted / size))
            lineups = self._for_open_places(ranking, pairs, active, matches, rng)
        return self._numbered(lineups, size, played, budget - games)

    def _sweeps(self, active: Sequence[int], numbers: range) -> list[Sequence[int]]:
        """Stands the entries in a ring. Each sweep turns one pattern of seats around the ring.

        So all play equally often, and at two seats no pair meets again before all have met.
        """
        if len(active) < self.seats:
            return []
        rng, size = Random(f"opening/{self.seed}"), len(active)
        ring = rng.sample(active, size)
        if self.seats == 2:
            steps = [1, *rng.sample(range(2, size // 2 + 1), size // 2 - 1)]
            steps += [size - step for step in steps if 2 * step != size]
            patterns = ([0, steps[number % len(steps)]] for number in count())
        else:  # Neighbours meet first, which links all the entries.
            draws = (rng.sample(range(size), self.seats) for _ in count())
            patterns = (next(draws) if n else list(range(self.seats)) for n in count())
        return [
            tuple(ring[(start + step) % size] for step in pattern)
            for pattern in islice(patterns, numbers.start, numbers.stop)
            for start in range(size)
        ]

    def _for_open_places(
        self,
        ranking: Ranking,
        pairs: Sequence[tuple[int, int]],
        active: Sequence[int],
        matches: int,
        rng: Random,
    ) -> list[Sequence[int]]:
        """Gives more games to pairs whose order is likely to change, and is least certain."""
        holders, rivals = np.array(pairs).T
        worth = np.exp(-(ranking.leads[holders, rivals] ** 2) / 2) * ranking.errors[holders, rivals]
        picks = (rng.random() + np.arange(matches)) / matches * worth.sum()
        # Further seats go to entries that need games too, or else to strong ones. At a table with a
        # weak bot the others seldom lose, which tells little about them.
        need = np.bincount(np.append(holders, rivals), np.tile(worth, 2), self.entries)
        order = ranking.order(active)
        need[order] += worth.sum() / 10 / np.arange(1, len(order) + 1) ** 2
        lineups: list[Sequence[int]] = []
        for index in np.searchsorted(worth.cumsum()[:-1], picks):
            lineup = list(pairs[index])
            while len(lineup) < self.seats:
                others = [entry for entry in active if entry not in lineup]
                lineup += rng.choices(others, need[others].tolist())
            lineups.append(lineup)
        rng.shuffle(lineups)  # The budget may cut the round short.
        return lineups

    def _numbered(
        self,
        lineups: Sequence[Sequence[int]],
        size: int,
        played: Sequence[FinalMatch],
        games_left: int,
    ) -> list[FinalMatch]:
        last, last_round = (played[-1].number, played[-1].round) if played else (0, 0)
        matches = []
        for number, lineup in enumerate(lineups, last + 1):
            games = min(size, games_left // self.seats * self.seats)
            if games > 0:
                matches.append(FinalMatch(number, last_round + 1, sorted(lineup), games))
            games_left -= games
        return matches
