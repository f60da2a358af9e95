"""Quick play by one rule, cheapest cards first, to see where a move leads."""

from random import Random

from durak_client.house.search.evaluation import expected_score
from durak_rules import MOVES, PASS, Move, Position

# With no stock, samples are alike or the same. Random cards make their playouts differ.
RANDOM_SHARE = 0.25


def _cost(move: Move, trump: str) -> tuple[int, int, int]:
    """Plain cards, then trumps, then take or pass. Within those, low ranks and more cards."""
    if not move.cards:
        return 2, 0, 0
    return any(card.suit == trump for card in move.cards), move.cards[0].rank, -len(move.cards)


# Looking a cost up is many times faster than working it out at every node.
_COSTS = {trump: {move: _cost(move, trump) for move in MOVES} for trump in "CDHS"}


def cheapest_first(position: Position) -> list[Move]:
    return sorted(position.legal_moves, key=_COSTS[position.trump_card.suit].__getitem__)


def play_out(position: Position, move: Move, rng: Random) -> tuple[float, int]:
    """Plays `move` and what may follow. Returns the mover's score, and the nodes used."""
    seat = position.to_move
    nodes = _finish_bout(position, move) if position.stock else _finish_game(position, move, rng)
    return expected_score(position, seat), nodes


def _finish_bout(position: Position, move: Move) -> int:
    """Stops early, because the evaluation judges the later bouts better than quick play does."""
    bout, trump = position.bout, position.trump_card.suit
    cost = _COSTS[trump].__getitem__
    position.play(move)
    nodes = 1
    while position.bout == bout and not position.outcome:
        move = min(position.legal_moves, key=cost)
        if position.to_move != position.defender and move.cards and move.cards[0].suit == trump:
            move = PASS
        position.play(move)
        nodes += 1
    return nodes


def _finish_game(position: Position, move: Move, rng: Random) -> int:
    """Plays on until the game is over for the seat that makes `move`."""
    seat = position.to_move
    cost = _COSTS[position.trump_card.suit].__getitem__
    position.play(move)
    nodes = 1
    while not position.outcome and not position.is_out(seat):
        moves = position.legal_moves
        if len(moves) == 1:
            position.play(moves[0])
        elif rng.random() < RANDOM_SHARE:
            position.play(rng.choice([move for move in moves if move.cards]))
        else:
            position.play(min(moves, key=cost))
        nodes += 1
    return nodes
