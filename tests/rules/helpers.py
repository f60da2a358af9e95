"""Builds positions with chosen hands, and plays random games."""

import json
from dataclasses import replace
from pathlib import Path
from random import Random

from durak_rules import DECK, Card, Move, Position
from durak_rules.cards import format_cards, mask_of, parse_cards
from durak_rules.view import Shown

EXAMPLES = (Path(__file__).parents[1] / "examples" / "games.jsonl").read_text().splitlines()
EXAMPLE_IDS = [f"{n} {json.loads(line)['note']}" for n, line in enumerate(EXAMPLES, 1)]


def deck_of(*hands, trump="AS"):
    """A deck that deals these hands, with the other cards in order and `trump` last."""
    dealt, last = parse_cards(" ".join(hands)), Card.parse(trump)
    return (*dealt, *(card for card in DECK if card not in dealt and card != last), last)


def deal(*hands, trump="AS"):
    return Position(deck_of(*hands, trump=trump), len(hands))


def midgame(*hands, stock="", attacker=0, idle_bouts=0):
    """Returns the start of a later bout. Spades are trumps, and unnamed cards are discarded."""
    masks, stock = tuple(mask_of(parse_cards(hand)) for hand in hands), parse_cards(stock)
    playing = [seat for seat, mask in enumerate(masks) if mask]
    defender = playing[(playing.index(attacker) + 1) % len(playing)]
    view = Position(DECK, len(hands)).view(0)
    view = replace(
        view,
        hand_mask=masks[0],
        shown=tuple(
            Shown(size=m.bit_count(), known=m, dealt=0, has_passed=False, is_out=not m)
            for m in masks
        ),
        trump_card=stock[-1] if stock else view.trump_card,
        stock_size=len(stock),
        discard_mask=mask_of(DECK) - sum(masks) - mask_of(stock),
        bout=9,
        idle_bouts=idle_bouts,
        attacker=attacker,
        defender=defender,
        limit=min(6, masks[defender].bit_count()),
    )
    position = Position.sample(view, Random(0))
    position.stock = stock
    return position


def play(position, moves):
    """Plays moves written as `7C 7H, take, pass`."""
    for text in filter(None, moves.split(", ")):
        position.play(Move.parse(text))
    return position


def legal(position):
    return ", ".join(map(str, position.legal_moves))


def hands(position):
    return [format_cards(position.hand(seat)) for seat in range(position.seats)]


def playout(seats, seed):
    """Yields one position, changed in place, at every step of a random game and at its end."""
    rng = Random(f"{seats}/{seed}")
    position = Position(rng.sample(DECK, len(DECK)), seats)
    # Games with few takes have the long bouts; games with many have the big hands.
    eagerness = rng.choice([0, 0.7, 0.95])
    for _ in range(5000):
        yield position
        if position.outcome:
            return
        plays = [move for move in position.legal_moves if move.cards]
        eager = plays and rng.random() < eagerness
        position.play(rng.choice(plays if eager else position.legal_moves))
    raise AssertionError("the game does not end")
