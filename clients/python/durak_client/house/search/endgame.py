"""Plays perfectly with two players and no stock, where no card is hidden."""

from durak_rules import Move, OutOfNodes, Position, solve

__all__ = ["OutOfNodes", "best_moves"]


def best_moves(position: Position, budget: int) -> list[Move]:
    """Returns one winning move, or else all that draw, or else all moves, as they all lose.

    Raises `OutOfNodes` if the budget is too small to tell.
    """
    return list(solve(position, budget).moves)
