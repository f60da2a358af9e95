"""Endgames small enough for brute force."""

from random import Random

from rules.helpers import midgame

from durak_rules import DECK
from durak_rules.cards import format_cards


def brute_force(position, move, seat):
    """Plain minimax over every line, with no pruning, ordering or memory."""
    position = position.copy()
    position.play(move)
    if position.outcome:
        return position.outcome.score(seat)
    best = max if position.to_move == seat else min
    return best(brute_force(position, reply, seat) for reply in position.legal_moves)


def small_endgame(seed, seats, idle_bouts=0):
    """Deals two hands from a few ranks, so that throw-ins abound, and plays a few random moves."""
    rng = Random(f"{seats}/{seed}")
    cards = rng.sample(DECK[: rng.choice([8, 12, 20])], rng.randint(3, 6))
    cut = rng.randint(1, len(cards) - 1)
    hands, (first, second) = [""] * seats, rng.sample(range(seats), 2)
    hands[first], hands[second] = format_cards(cards[:cut]), format_cards(cards[cut:])
    position = midgame(*hands, attacker=first, idle_bouts=idle_bouts)
    for _ in range(rng.randint(0, 3)):
        later = position.copy()
        later.play(rng.choice(later.legal_moves))
        position = position if later.outcome else later
    return position


def values_of_moves(position):
    return {move: brute_force(position, move, position.to_move) for move in position.legal_moves}
