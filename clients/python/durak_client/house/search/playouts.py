"""Plays on quickly, with the cheapest cards first, to see where a move leads."""

from random import Random

from durak_client.house.search.evaluation import expected_score
from durak_rules import DECK, MOVES, PASS, Move, Position

# With no stock, samples are alike or the same. Random cards make their playouts differ.
RANDOM_SHARE = 0.25

_TRUMP_COST = 100


def _cost(move: Move, trump: str) -> int:
    """Plain cards cost least, then trumps, then take or pass. Low ranks and sets cost less."""
    if not move.cards:
        return 2 * _TRUMP_COST
    has_trump = trump in [card.suit for card in move.cards]
    return has_trump * _TRUMP_COST + 4 * move.cards[0].rank - len(move.cards)


# Looking a cost up, by the trump card and `move.index`, is many times faster than working it out.
_COSTS_BY_SUIT = {trump: [_cost(move, trump) for move in MOVES] for trump in "CDHS"}
_COSTS = {card: _COSTS_BY_SUIT[card.suit] for card in DECK}


def cheapest_first(position: Position) -> list[Move]:
    costs = _COSTS[position.trump_card]
    return sorted(position.legal_moves, key=lambda move: costs[move.index])


def _cheapest(moves: tuple[Move, ...], costs: list[int]) -> Move:
    """Does what `min` with a key would, but faster in compiled code."""
    best = moves[0]
    least = costs[best.index]
    for move in moves:
        cost = costs[move.index]
        if cost < least:
            best, least = move, cost
    return best


def play_out(position: Position, move: Move, rng: Random) -> tuple[float, int]:
    """Plays `move` and what may follow. Returns the mover's score, and the nodes used."""
    seat = position.to_move
    if position.stock_size:
        nodes = _finish_bout(position, move)
    else:
        nodes = _finish_game(position, move, rng)
    return expected_score(position, seat), nodes


def _finish_bout(position: Position, move: Move) -> int:
    """Plays to the end of the bout. The evaluation judges later bouts better than playouts do."""
    bout, costs = position.bout, _COSTS[position.trump_card]
    position.play(move)
    nodes = 1
    while position.bout == bout and position.outcome is None:
        move = _cheapest(position.legal_moves, costs)
        if position.to_move != position.defender and costs[move.index] >= _TRUMP_COST:
            move = PASS
        position.play(move)
        nodes += 1
    return nodes


def _finish_game(position: Position, move: Move, rng: Random) -> int:
    """Plays on until the game is over for the seat that makes `move`."""
    seat, costs, random = position.to_move, _COSTS[position.trump_card], rng.random
    position.play(move)
    nodes = 1
    while position.outcome is None and not position.is_out(seat):
        moves = position.legal_moves
        if len(moves) == 1:
            position.play(moves[0])
        elif random() < RANDOM_SHARE:
            position.play(rng.choice([move for move in moves if move.cards]))
        else:
            position.play(_cheapest(moves, costs))
        nodes += 1
    return nodes
