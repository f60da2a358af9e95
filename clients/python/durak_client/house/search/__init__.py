"""Tries its moves on samples of the hidden cards, and solves the endgame where it can.

The bot reads no clock, keeps nothing between turns and takes its random numbers only from
`turn.rng`, so a seed fixes its games. It infers nothing from what a rival chose not to play.
Playouts also decide an endgame that is too large for the solver, or has more than two players.
"""

from contextlib import suppress

from durak_client import Move, Turn
from durak_client.house.search.endgame import OutOfNodes, best_moves
from durak_client.house.search.playouts import cheapest_first, play_out

# These are the budgets of one turn, in calls of `Position.play`. The solver stops exactly at its
# budget, while playouts finish the sample that they have begun.
BOUT_NODES = 900  # Playouts get these while the stock lasts.
ENDGAME_NODES = 3000  # Playouts get these once the stock is empty.
SOLVER_NODES = 8000


def choose(turn: Turn) -> Move:
    if len(turn.legal_moves) == 1:
        return turn.legal_moves[0]
    position = turn.sample()
    moves = cheapest_first(position)
    if turn.stock_size:
        return _race(turn, moves, BOUT_NODES)
    if sum(not turn.is_out(seat) for seat in range(turn.seats)) == 2:
        # Every unseen card is in the one other hand, so the sample is the true position.
        with suppress(OutOfNodes):
            moves = best_moves(position, SOLVER_NODES)
    # Among moves that all lose or all draw, playouts find where an opponent may go wrong.
    return _race(turn, moves, ENDGAME_NODES)


def _race(turn: Turn, moves: list[Move], budget: int) -> Move:
    """Returns the move with the best playouts. Each round drops the worse half of the moves."""
    totals = dict.fromkeys(moves, 0.0)
    rounds = (len(moves) - 1).bit_length()
    nodes, rng = 0, turn.rng
    for number in range(1, rounds + 1):
        while nodes < budget * number / rounds:
            # All moves meet the same cards, so the luck of the sample cancels out.
            sample = turn.sample()
            for move in moves:
                score, length = play_out(sample.copy(), move, rng)
                totals[move] += score
                nodes += length
        moves = sorted(moves, key=lambda move: -totals[move])[: (len(moves) + 1) // 2]
    return moves[0]
