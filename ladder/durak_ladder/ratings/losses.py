"""Who lost what. A bot's place is its index among the match's bots, whatever its seat."""

from collections.abc import Sequence

from durak_referee.result import Game

WHOLE_LOSS = 12
"""Losses count in twelfths, which are exact for one that is shared by two, three or four."""


def twelfths_lost(games: Sequence[Game]) -> list[int]:
    """By place, over one or more games of one line-up."""
    lost = [0] * len(games[0].seating)
    for game in games:
        losers = game.outcome.losers
        for seat in losers:
            lost[game.seating[seat]] += WHOLE_LOSS // len(losers)
    return lost


def score(twelfths: int, games: int) -> float:
    """From 0 to 1, of a bot that lost `twelfths` in all."""
    return (WHOLE_LOSS * games - twelfths) / (WHOLE_LOSS * games)


def pair_score(my_losses: float, their_losses: float) -> float:
    """The other bot's share of what the two lost at one table."""
    return their_losses / (my_losses + their_losses) if my_losses or their_losses else 0.5


def forfeiter(game: Game) -> int:
    """The place of the bot whose fault ended this game."""
    return game.seating[game.outcome.losers[0]]


def forfeited_by(place: int, games: Sequence[Game]) -> list[Game]:
    return [game for game in games if game.fault and forfeiter(game) == place]
