"""Sums up the games of a record file for a fit, and finds the mirrored deals that lack legs."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import islice, pairwise

from durak_ladder.ratings.sums.by_deal import DealSums, GameResult
from durak_referee.errors import ArenaError
from durak_rules.deals import seating_for
from durak_rules.records import Origin, RecordError, Result

# A fit needs memory for every pair of names, and time for every pair in each deal.
MAX_NAMES = 1000
MAX_NAMES_IN_DEAL = 100
MOST_COUNTED = 10_000
MAX_DEAL = 2**60
SEATINGS_COMPARED = 64  # Each seating at least halves the chance that both kinds of run fit.

Players = tuple[str, ...]


class RecordSums:
    """Takes a file's games in any order. Games that share a deck count as one deal."""

    def __init__(self) -> None:
        self.legs: defaultdict[int, PlayedLegs] = defaultdict(PlayedLegs)
        self._boards: defaultdict[int, DealSums] = defaultdict(DealSums)
        self._numbers: dict[str, int] = {}
        # A deck's games can be anywhere in the file, so they wait here. A seat is packed as twice
        # its bot's number, plus one if it lost.
        self._by_deck: defaultdict[bytes, array[int]] = defaultdict(partial(array, "H"))
        # Most files repeat a few results, which are quicker to count than to add one by one.
        self._without_deck: Counter[GameResult] = Counter()

    def add(self, game: Result) -> None:
        players, losers, deck, origin, forfeiter, part, match = game
        seats = len(players)
        bots = [self._numbers.setdefault(name, len(self._numbers)) for name in players]
        if len(self._numbers) > MAX_NAMES:
            raise RecordError(
                f"over the limit of {MAX_NAMES:,} different names: "
                "give each bot the same name in all its games"
            )
        if origin:
            self.legs[seats].add(players, origin)
            self._boards[seats].forfeits.add_local_game(players, forfeiter, origin, part)
        elif match:
            self._boards[seats].forfeits.add_ladder_game(players, forfeiter, match)
        if deck:
            packed = (2 * bot + (seat in losers) for seat, bot in enumerate(bots))
            self._by_deck[bytes([seats, *deck])].extend(packed)
        else:
            self._without_deck[players, losers] += 1
            if len(self._without_deck) > MOST_COUNTED:
                self._add_games_without_deck()

    def finish(self) -> dict[int, DealSums]:
        """Returns the sums for each table size, once all games have been added."""
        self._add_games_without_deck()
        names = list(self._numbers)
        while self._by_deck:
            (seats, *_), seated = self._by_deck.popitem()
            if len({seat // 2 for seat in seated}) > MAX_NAMES_IN_DEAL:
                raise ArenaError(
                    f"one deck is over the limit of {MAX_NAMES_IN_DEAL} different names: "
                    'leave out "deck" to rate each game as a deal of its own'
                )
            tables = (seated[start : start + seats] for start in range(0, len(seated), seats))
            self._boards[seats].add_deal([_unpacked(table, names) for table in tables])
        return self._boards

    def _add_games_without_deck(self) -> None:
        for game, count in self._without_deck.items():
            self._boards[len(game[0])].add_deal([game], count)
        self._without_deck.clear()


def _unpacked(table: "array[int]", names: list[str]) -> GameResult:
    return [names[seat // 2] for seat in table], [n for n, seat in enumerate(table) if seat % 2]


class PlayedLegs:
    """Remembers the deal and leg of each game at one table size, in eight bytes."""

    def __init__(self) -> None:
        self._games: defaultdict[tuple[str, Players], array[int]] = defaultdict(partial(array, "q"))

    def add(self, players: Players, origin: Origin) -> None:
        seed, deal, leg = origin
        if 0 <= deal < MAX_DEAL and 0 <= leg < len(players):
            self._games[seed, players].append(deal * len(players) + leg)

    def count_incomplete_deals(self) -> int:
        """Counts the mirrored deals that lack legs, as those of a stopped run do.

        Where only first legs were played, the seatings tell whether the run was mirrored. If both
        kinds of run fit them, as they always do for deal 0 alone, those deals do not count.
        """
        lineups: defaultdict[tuple[str, Players], list[Players]] = defaultdict(list)
        for seed, players in self._games:
            lineups[seed, tuple(sorted(players))].append(players)
        incomplete: set[tuple[str, int]] = set()  # A deal that a stand-in repeats counts once.
        doubtful: list[tuple[str, int]] = []
        mirrored_seeds = set()
        for (seed, lineup), seatings in lineups.items():
            legs, all_legs = self._legs_by_deal(seed, seatings), (1 << len(lineup)) - 1
            incomplete.update((seed, deal) for deal, mask in legs.items() if 1 < mask < all_legs)
            if has_later_legs := max(legs.values()) > 1:
                mirrored_seeds.add(seed)
            sample = self._lone_games(seed, seatings, legs)
            if sample and _fits(seed, sample, mirrored=True):
                lone = [(seed, deal) for deal, mask in legs.items() if mask == 1]
                if has_later_legs or not _fits(seed, sample, mirrored=False):
                    incomplete.update(lone)
                elif 0 not in legs:  # This is a later line-up of a tournament.
                    doubtful += lone
        return len(incomplete.union(deal for deal in doubtful if deal[0] in mirrored_seeds))

    def _legs_by_deal(self, seed: str, seatings: Iterable[Players]) -> dict[int, int]:
        """Returns a bit mask of the legs that were played, for each deal."""
        legs: dict[int, int] = {}
        for players in seatings:
            for game in self._games[seed, players]:
                deal, leg = divmod(game, len(players))
                legs[deal] = legs.get(deal, 0) | 1 << leg
        return legs

    def _lone_games(
        self, seed: str, seatings: Iterable[Players], legs: dict[int, int]
    ) -> list[tuple[int, Players]]:
        """Returns some games of each seating, from the deals that have only their first leg."""
        sample: list[tuple[int, Players]] = []
        for players in seatings:
            deals = (game // len(players) for game in self._games[seed, players])
            lone = ((deal, players) for deal in deals if legs[deal] == 1)
            sample += islice(lone, SEATINGS_COMPARED)
        return sample


def _fits(seed: str, games: Iterable[tuple[int, Players]], mirrored: bool) -> bool:
    """Returns whether one order of the bots gives all these seatings, in that kind of run."""
    orders = (
        frozenset(zip(seating_for(seed, deal, 0, len(players), mirrored), players, strict=True))
        for deal, players in games
    )
    return all(one == other for one, other in pairwise(orders))
