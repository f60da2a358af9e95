"""Who plays whom in a final: first everybody, and then those whose places are open."""

from collections.abc import Collection, Sequence
from itertools import count, islice
from random import Random
from typing import NamedTuple

import numpy as np

from durak_ladder.contest.final.ranking import Ranking
from durak_ladder.store.matches.finals import FinalMatch

OPENING_SHARE = 0.25
OPENING_SWEEPS = 4
"""At least, where the budget allows, so that nobody's rating rests on a few rivals."""
SMALL_FIELD = 16
"""Up to this many entries, it has enough sweeps for all to meet."""
ROUNDS = 30
ROUND_MATCHES = 4
SHORT_MATCH = 12


def opening_size(budget: int, entries: int, seats: int, most: int) -> int:
    """The games of each of its matches. Starting bots takes time, so they are as many as can be."""
    sweeps = max(OPENING_SWEEPS, entries // 2 if entries <= SMALL_FIELD else 0)
    wanted = max(SHORT_MATCH, int(budget * OPENING_SHARE) // entries // sweeps)
    return max(1, min(most, wanted, budget // entries) // seats) * seats


def round_size(budget: int) -> float:
    """The games of a round after the opening."""
    return budget * (1 - OPENING_SHARE) / ROUNDS


def later_size(round_games: float, seats: int, least: int, most: int) -> int:
    """The games of each match of such a round."""
    return min(max(int(round_games / ROUND_MATCHES) // seats * seats, least), most)


class Stages(NamedTuple):
    """The next round follows from the seed and the results so far, so a restart changes nothing."""

    seed: str
    entries: int
    teams: Collection[int]
    """The other entries are yardsticks."""
    seats: int
    places: int
    opening_games: int
    match_games: int
    """As on the ladder. In a longer match, a bot would have more tables on its one clock."""

    def next_round(
        self, played: Sequence[FinalMatch], budget: int, barred: Collection[int] = ()
    ) -> list[FinalMatch]:
        """Empty once the places are settled or the budget is spent."""
        able = [entry for entry in range(self.entries) if entry not in barred]
        if not played:
            return self._numbered(self._sweeps(able, range(1)), self.opening_games, played, budget)
        ranking = Ranking(self.entries, self.teams, played)
        able = [entry for entry in able if not ranking.absent[entry]]
        pairs = ranking.open_pairs([team for team in able if team in self.teams], self.places)
        if not pairs or len(able) < self.seats:
            return []
        games, sweep = sum(match.games for match in played), len(able) * self.opening_games
        # No round is much longer than all before it, so that an easy final ends early.
        if (left := round((budget * OPENING_SHARE - games) / sweep)) > 0:
            done = max(1, round(games / sweep))
            size, lineups = (
                self.opening_games,
                self._sweeps(able, range(done, done + min(done, left))),
            )
        else:
            wanted = min(games / 2, round_size(budget))
            size = later_size(wanted, self.seats, self.opening_games, self.match_games)
            rng = Random(f"round/{played[-1].round}/{self.seed}")
            matches = max(ROUND_MATCHES, round(wanted / size))
            lineups = self._for_open_places(ranking, pairs, able, matches, rng)
        return self._numbered(lineups, size, played, budget - games)

    def _sweeps(self, able: Sequence[int], numbers: range) -> list[Sequence[int]]:
        """The entries stand in a ring. A sweep turns one pattern of seats through all of it.

        So all play equally often, and at two seats no pair meets again before all have met.
        """
        if len(able) < self.seats:
            return []
        rng, size = Random(f"opening/{self.seed}"), len(able)
        ring = rng.sample(able, size)
        if self.seats == 2:
            steps = [1, *rng.sample(range(2, size // 2 + 1), size // 2 - 1)]
            steps += [size - step for step in steps if 2 * step != size]
            patterns = ([0, steps[number % len(steps)]] for number in count())
        else:  # neighbours first, which links everybody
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
        able: Sequence[int],
        matches: int,
        rng: Random,
    ) -> list[Sequence[int]]:
        """A pair gets games by how likely its order is to change, and how little is known of it."""
        holders, rivals = np.array(pairs).T
        worth = np.exp(-(ranking.leads[holders, rivals] ** 2) / 2) * ranking.errors[holders, rivals]
        marks = (rng.random() + np.arange(matches)) / matches * worth.sum()
        # Further seats go to those who need games too, and else to the strong: at a table with a
        # weak bot, the others seldom lose, and show little.
        need = np.bincount(np.append(holders, rivals), np.tile(worth, 2), self.entries)
        order = ranking.order(able)
        need[order] += worth.sum() / 10 / np.arange(1, len(order) + 1) ** 2
        lineups: list[Sequence[int]] = []
        for at in np.searchsorted(worth.cumsum()[:-1], marks):
            lineup = list(pairs[at])
            while len(lineup) < self.seats:
                others = [entry for entry in able if entry not in lineup]
                lineup += rng.choices(others, need[others].tolist())
            lineups.append(lineup)
        rng.shuffle(lineups)  # the budget may cut the round short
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
