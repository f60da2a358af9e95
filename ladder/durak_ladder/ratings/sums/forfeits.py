"""Measures how forfeits bunch: one fault can lose a whole part, and is one piece of evidence.

A part is the games of one start of the bots: a ladder's match, or a piece of a local run. A bot's
bunching is the variance of its forfeits in a part, for each game, beyond that of independent
forfeits. It is 0 for most bots, and 7.5 for one that forfeits 15% of its 60-game parts whole.
Bunching lowers the weight of the games at that bot's table, and counts as noise in the intervals.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from durak_rules.records import Origin

ENOUGH_PARTS = 10  # By default, a ladder also wants ten matches before it gives a rank.
_LONG_ROW = 20


class ForfeitStats(NamedTuple):
    """What is known of one bot's forfeits. The defaults are those of a bot that has none."""

    rate: float = 0.0
    parts: float = 0.0
    bunching: float = 0.0
    cautious_bunching: float = 0.0  # Intervals allow for this much.
    too_few: bool = False  # A part has failed, and too few were played to tell how often they do.


def has_failed(forfeits: int, games: int) -> bool:
    """Returns whether a bot forfeited most of a part. A single forfeit is no bunch."""
    return forfeits > max(1, games / 2)


def bunching_of(parts: float, games: float, forfeits: float, squares: float) -> float:
    """Estimates a bot's bunching. `squares` sums forfeits² / games over its parts."""
    rate = forfeits / games
    variance = (squares - rate * forfeits) / max(parts - 1, 1)
    return max(variance - rate * (1 - rate), 0.0)


def added_noise(bot: str, chance_to_lose: float, table: Mapping[str, ForfeitStats]) -> float:
    """Returns what the bunches at a bot's table add to the variance of its loss in one game."""
    noise = 0.0
    for name, stats in table.items():
        moved = 1 - chance_to_lose if name == bot else chance_to_lose
        noise += stats.cautious_bunching * min(1, moved / max(1 - stats.rate, 1e-6)) ** 2
    return noise


class _PartId(NamedTuple):
    lineup: tuple[str, ...]
    name: Hashable
    is_local: bool


class _PartForfeits(NamedTuple):
    forfeits: int
    games: int
    is_local: bool


class ForfeitsByPart:
    """Counts games in any order. A game's `forfeiter` is the bot that forfeited it, if one did."""

    def __init__(self) -> None:
        self._games: Counter[_PartId] = Counter()
        self._forfeits: defaultdict[str, Counter[_PartId]] = defaultdict(Counter)
        # For each bot and leg, this holds the deals of the forfeits that name no part.
        self._unmarked: defaultdict[tuple[str, _PartId], list[int]] = defaultdict(list)

    def add_ladder_game(
        self, players: Sequence[str], forfeiter: str | None, match: Hashable
    ) -> None:
        self._add(_PartId(tuple(sorted(players)), match, is_local=False), forfeiter)

    def add_local_game(
        self, players: Sequence[str], forfeiter: str | None, origin: Origin, first_deal: int | None
    ) -> None:
        """Adds a game, which names its part's `first_deal` once that part has had a forfeit."""
        seed, deal, leg = origin
        part = _PartId(tuple(sorted(players)), (seed, leg, first_deal), is_local=True)
        self._add(part, forfeiter)
        if first_deal is not None:
            self._games[part] = max(self._games[part], deal - first_deal + 1)
        elif forfeiter:
            self._unmarked[forfeiter, part].append(deal)

    def measure(self, games: Mapping[str, int]) -> dict[str, ForfeitStats]:
        """Takes how many games each bot has played, and returns the bots that have forfeited."""
        matches: Counter[str] = Counter()
        local_games = Counter(games)
        for part, size in self._games.items():
            for bot in () if part.is_local else set(part.lineup):
                matches[bot] += 1
                local_games[bot] -= size
        return {
            bot: _stats(list(self._parts_of(bot)), games[bot], matches[bot], local_games[bot])
            for bot in self._forfeits
        }

    def _add(self, part: _PartId, forfeiter: str | None) -> None:
        self._games[part] += 1
        if forfeiter:
            self._forfeits[forfeiter][part] += 1

    def _parts_of(self, bot: str) -> Iterator[_PartForfeits]:
        for part, forfeits in self._forfeits[bot].items():
            # Where forfeits name no part, a long row of them is one, and so is the rest of the leg.
            deals = sorted(self._unmarked.get((bot, part), ()))
            rows = Counter(deal - index for index, deal in enumerate(deals)).values()
            failed = [row for row in rows if row >= _LONG_ROW]
            yield from (_PartForfeits(row, row, is_local=True) for row in failed)
            if left := forfeits - sum(failed):
                yield _PartForfeits(left, self._games[part] - sum(failed), part.is_local)


def _stats(seen: list[_PartForfeits], games: int, matches: int, local_games: int) -> ForfeitStats:
    forfeits = sum(part.forfeits for part in seen)
    # Local parts without forfeits are not marked, so we take them to be as long as those with.
    parts = matches + local_games * forfeits / sum(part.forfeits * part.games for part in seen)
    squares = sum(part.forfeits**2 / part.games for part in seen)
    bunching = bunching_of(parts, games, forfeits, squares)
    # A ladder plays on while a bot is in doubt. A local run ends, perhaps after a lucky stretch,
    # so it allows for one bunch more than it has seen.
    one_more = sum(part.forfeits**2 for part in seen if part.is_local) / forfeits**2
    failed = any(has_failed(part.forfeits, part.games) for part in seen)
    too_few = failed and round(parts) < ENOUGH_PARTS
    return ForfeitStats(forfeits / games, parts, bunching, bunching * (1 + one_more), too_few)
