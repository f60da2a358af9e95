"""Sets a new bot against an old one: face to face, or in turn against the same opponents."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import cycle, islice

from durak_ladder.ratings.sequential import Losses
from durak_ladder.ratings.sums.losses import WHOLE_LOSS, twelfths_lost
from durak_referee.result import Game
from durak_referee.spec import MatchSpec


def duel_match(field: MatchSpec, seats: int) -> MatchSpec:
    """Returns the new bot's match. `field` holds the new bot, the old one and any opponents."""
    if seats == 2:
        return field
    new, _, *opponents = field.bots
    return replace(field, bots=(new, *opponents))


def opponents_for(named: list[str], seats: int) -> list[str]:
    return list(islice(cycle(named or ["greedy"]), seats - 1)) if seats > 2 else []


def deal_losses(deals: Iterable[tuple[MatchSpec, list[Game]]], seats: int) -> Iterator[Losses]:
    """Yields both bots' losses. At larger tables a deal comes twice, first with the new bot."""
    played = (games for _, games in deals)
    for games in played:
        old = _lost(1, games) if seats == 2 else _lost(0, next(played))
        yield Losses(_lost(0, games), old)


def _lost(bot_index: int, games: list[Game]) -> float:
    return twelfths_lost(games)[bot_index] / WHOLE_LOSS
