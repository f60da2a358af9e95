"""Estimates how well a seat stands between two bouts.

The weights are a logistic regression of the result on 1.2 million positions from 60,000 two-player
games, in which a C++ copy of this bot played `greedy`, `heuristic` and itself. So expect a smaller
lead over other bots of their strength. Neither that program nor its games are in this repository.
"""

from math import exp, log, sqrt

from durak_rules import Position

FULL_STOCK = 24

# Each pair is what a unit of the feature adds to the log-odds of not losing, with no stock and with
# a full stock. They were fitted together, so one weight alone says little.
WEIGHTS = {
    "plain cards": (-0.473, 0.260),
    "their ranks above six": (0.072, 0.009),
    "trumps": (0.585, 0.148),
    "the trumps' ranks above six": (0.002, 0.046),
    "holds a trump": (0.856, 0.220),
    "cards that repeat a rank": (0.257, -0.058),
    "plain suits": (-0.057, 0.215),
    "log of the hand's size": (-1.535, -1.210),
    "defends next": (-0.660, 0.237),
}
_WEIGHTS_BY_STOCK = [
    [empty + (full - empty) * sqrt(size / FULL_STOCK) for empty, full in WEIGHTS.values()]
    for size in range(FULL_STOCK + 1)
]


def expected_score(position: Position, seat: int) -> float:
    """Returns 1 minus the seat's chance of losing, which is exact once its game is over."""
    if position.outcome is not None:
        return position.outcome.score(seat)
    if position.is_out(seat):
        return 1.0
    risks = [
        0.0 if position.is_out(other) else exp(-_strength(position, other))
        for other in range(position.seats)
    ]
    return 1 - risks[seat] / sum(risks)


def _strength(position: Position, seat: int) -> float:
    # A card is the number 4 × rank + suit, and arithmetic is faster than its attributes.
    hand, trump = position.hand(seat), position.trump_card % 4
    plain_ranks = trumps = trump_ranks = repeats = plain_suits = suits_seen = last_rank = 0
    for card in hand:
        rank, suit = card // 4, card % 4
        repeats += rank == last_rank  # A hand is sorted by rank.
        last_rank = rank
        if suit == trump:
            trumps += 1
            trump_ranks += rank - 6
        else:
            plain_ranks += rank - 6
            plain_suits += not suits_seen & 1 << suit
            suits_seen |= 1 << suit
    terms: list[float] = [  # These are the features, in the order of WEIGHTS.
        len(hand) - trumps,
        plain_ranks,
        trumps,
        trump_ranks,
        trumps > 0,
        repeats,
        plain_suits,
        log(len(hand)),
        seat == position.defender,
    ]
    weights = _WEIGHTS_BY_STOCK[position.stock_size]
    for index in range(len(WEIGHTS)):
        weight = weights[index]
        terms[index] *= weight
    # From Python 3.12 on, `sum` rounds differently from `+=`.
    return sum(terms)
