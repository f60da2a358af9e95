"""Perfect play for two players and no stock, where no card is hidden."""

from durak_rules import Card, Move, OutOfNodes, Position, solve

# Authors' copies of the other files may import any of these.
__all__ = ["DRAW", "WIN", "Hand", "OutOfNodes", "best_moves"]

WIN, DRAW = 1.0, 0.5
Hand = tuple[Card, ...]


def best_moves(position: Position, budget: int) -> list[Move]:
    """One winning move, or else all that draw, or else all moves, for they all lose."""
    return list(solve(position, budget).moves)
