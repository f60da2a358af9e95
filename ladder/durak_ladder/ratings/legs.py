"""Finds the mirrored deals that lack legs, as those of a run that was stopped."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import islice, pairwise

from durak_rules.deals import seating_for
from durak_rules.records import Origin

Players = tuple[str, ...]
MAX_DEAL = 2**60
SEATINGS_COMPARED = 64  # each halves the chance that both kinds of run fit, or better


class Legs:
    """The games of one table size, at eight bytes each."""

    def __init__(self) -> None:
        self._games: defaultdict[tuple[str, Players], array[int]] = defaultdict(partial(array, "q"))

    def add(self, players: Players, origin: Origin) -> None:
        seed, deal, leg = origin
        if 0 <= deal < MAX_DEAL and 0 <= leg < len(players):
            self._games[seed, players].append(deal * len(players) + leg)

    def count_incomplete_deals(self) -> int:
        lineups: defaultdict[tuple[str, Players], list[Players]] = defaultdict(list)
        for seed, players in self._games:
            lineups[seed, tuple(sorted(players))].append(players)
        incomplete: set[tuple[str, int]] = set()  # a stand-in plays the same deals again
        doubtful: list[tuple[str, int]] = []
        mirrored_seeds = set()
        for (seed, lineup), seatings in lineups.items():
            legs, all_legs = self._legs_by_deal(seed, seatings), (1 << len(lineup)) - 1
            incomplete.update((seed, deal) for deal, mask in legs.items() if 1 < mask < all_legs)
            if has_later_legs := max(legs.values()) > 1:
                mirrored_seeds.add(seed)
            # A deal with its first leg alone may as well be from a run that was not mirrored.
            sample = self._lone_games(seed, seatings, legs)
            if sample and _fits(seed, sample, mirrored=True):
                lone = [(seed, deal) for deal, mask in legs.items() if mask == 1]
                if has_later_legs or not _fits(seed, sample, mirrored=False):
                    incomplete.update(lone)
                elif 0 not in legs:  # then it is a later line-up of a tournament
                    doubtful += lone
        return len(incomplete.union(deal for deal in doubtful if deal[0] in mirrored_seeds))

    def _legs_by_deal(self, seed: str, seatings: Iterable[Players]) -> dict[int, int]:
        """As bit masks."""
        legs: dict[int, int] = {}
        for players in seatings:
            for game in self._games[seed, players]:
                deal, leg = divmod(game, len(players))
                legs[deal] = legs.get(deal, 0) | 1 << leg
        return legs

    def _lone_games(
        self, seed: str, seatings: Iterable[Players], legs: dict[int, int]
    ) -> list[tuple[int, Players]]:
        """Some games of each seating, from the deals that have only their first leg."""
        sample: list[tuple[int, Players]] = []
        for players in seatings:
            deals = (game // len(players) for game in self._games[seed, players])
            lone = ((deal, players) for deal in deals if legs[deal] == 1)
            sample += islice(lone, SEATINGS_COMPARED)
        return sample


def _fits(seed: str, games: Iterable[tuple[int, Players]], mirrored: bool) -> bool:
    """Whether one order of the bots gives all these seatings, in that kind of run."""
    orders = (
        frozenset(zip(seating_for(seed, deal, 0, len(players), mirrored), players, strict=True))
        for deal, players in games
    )
    return all(one == other for one, other in pairwise(orders))
