"""Samples the hidden cards and tries its moves on them; solves the endgame where it can.

The worked example of `durak_rules`: docs/writing-a-bot.md is the guide to it.
"""

from contextlib import suppress

from durak_client import Move, Turn
from durak_client.house.search.endgame import OutOfNodes, best_moves
from durak_client.house.search.playouts import cheapest_first, play_out

# Budgets for one turn. A node is one `Position.play`: a clock would make games unrepeatable.
BOUT_NODES = 900  # playouts while the stock lasts
ENDGAME_NODES = 3000  # playouts once it is empty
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
    """The move with the best playouts. Each round drops the worse half; ties go to the first."""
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
