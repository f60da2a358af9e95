"""Counts forfeits by part, to measure their bunching outside a ladder.

A part is the games of one start of the bots: a ladder's match, or a piece of a local run.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from durak_rules.records import Origin

ENOUGH_PARTS = 10
"""It is as many matches as a ladder wants, by default, before it gives a rank."""
_LONG_ROW = 20


class Bunches(NamedTuple):
    """What is known of one bot's forfeits. The defaults are those of a bot that has none."""

    rate: float = 0.0
    parts: float = 0.0
    bunching: float = 0.0
    cautious: float = 0.0
    """The bunching that intervals allow for."""
    too_few: bool = False
    """Whether a part has failed, and there are too few parts to tell how often that happens."""


def has_failed(forfeits: int, games: int) -> bool:
    """Returns whether a bot forfeited most of a part. A single forfeit is no bunch."""
    return forfeits > max(1, games / 2)


class _Seen(NamedTuple):
    """A part in which a bot has forfeited."""

    forfeits: int
    games: int
    is_local: bool


class _Part(NamedTuple):
    """Tells one part from the others."""

    lineup: tuple[str, ...]
    name: Hashable
    is_local: bool = True


class Parts:
    """Takes games in any order. `forfeiter` is the bot that forfeited the game, if one did."""

    def __init__(self) -> None:
        self._games: Counter[_Part] = Counter()
        self._forfeits: defaultdict[str, Counter[_Part]] = defaultdict(Counter)
        # By bot and leg, the deals of its forfeits that name no part.
        self._unmarked: defaultdict[tuple[str, _Part], list[int]] = defaultdict(list)

    def add_ladder_game(
        self, players: Sequence[str], forfeiter: str | None, match: Hashable
    ) -> None:
        self._add(_Part(tuple(sorted(players)), match, is_local=False), forfeiter)

    def add_local_game(
        self, players: Sequence[str], forfeiter: str | None, origin: Origin, first_deal: int | None
    ) -> None:
        """A game names its part's `first_deal` once that part has had a forfeit."""
        seed, deal, leg = origin
        part = _Part(tuple(sorted(players)), (seed, leg, first_deal))
        self._add(part, forfeiter)
        if first_deal is not None:
            self._games[part] = max(self._games[part], deal - first_deal + 1)
        elif forfeiter:
            self._unmarked[forfeiter, part].append(deal)

    def _add(self, part: _Part, forfeiter: str | None) -> None:
        self._games[part] += 1
        if forfeiter:
            self._forfeits[forfeiter][part] += 1

    def measure(self, games: Mapping[str, int]) -> dict[str, Bunches]:
        """Takes how many games each bot has played, and returns the bots that have forfeited."""
        matches: Counter[str] = Counter()
        others = Counter(games)
        for part, size in self._games.items():
            for bot in () if part.is_local else set(part.lineup):
                matches[bot] += 1
                others[bot] -= size
        return {
            bot: _bunches(list(self._seen(bot)), games[bot], matches[bot], others[bot])
            for bot in self._forfeits
        }

    def _seen(self, bot: str) -> Iterator[_Seen]:
        for part, forfeits in self._forfeits[bot].items():
            # Where forfeits name no part, a long row of them is one, and so is the rest of the leg.
            deals = sorted(self._unmarked.get((bot, part), ()))
            rows = Counter(deal - place for place, deal in enumerate(deals)).values()
            failed = [row for row in rows if row >= _LONG_ROW]
            yield from (_Seen(row, row, is_local=True) for row in failed)
            if left := forfeits - sum(failed):
                yield _Seen(left, self._games[part] - sum(failed), part.is_local)


def _bunches(seen: Sequence[_Seen], games: int, matches: int, other_games: int) -> Bunches:
    """Of a bot's `games`, all but `other_games` were in a ladder's `matches`."""
    from durak_ladder.ratings import bunching  # a match without forfeits needs no numpy

    forfeits = sum(part.forfeits for part in seen)
    # Local parts without forfeits are not marked, and are taken to be as long as those with.
    parts = matches + other_games * forfeits / sum(part.forfeits * part.games for part in seen)
    squares = sum(part.forfeits**2 / part.games for part in seen)
    bunched = float(bunching.estimate(parts, games, forfeits, squares))
    # A ladder plays on while a bot is in doubt. A local run ends, perhaps after a lucky stretch,
    # so it allows for one bunch more than it has seen.
    one_more = sum(part.forfeits**2 for part in seen if part.is_local) / forfeits**2
    failed = any(has_failed(part.forfeits, part.games) for part in seen)
    too_few = failed and round(parts) < ENOUGH_PARTS
    return Bunches(forfeits / games, parts, bunched, bunched * (1 + one_more), too_few)


def added_noise(bot: str, chance: float, table: Mapping[str, Bunches]) -> float:
    """What bunches at its table add to the variance of a bot's losses, for each game.

    It is `bunching.noise` for one seat, which loses with this `chance`.
    """
    noise = 0.0
    for name, bunches in table.items():
        moved = 1 - chance if name == bot else chance
        noise += bunches.cautious * min(1, moved / max(1 - bunches.rate, 1e-6)) ** 2
    return noise
