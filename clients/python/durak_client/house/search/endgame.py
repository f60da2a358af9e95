"""Plays perfectly with two players and no stock, where no card is hidden."""

from durak_rules import Move, Position, solve


def best_moves(position: Position, budget: int) -> list[Move]:
    """Returns one winning move, or else all that draw, or else all moves, as they all lose."""
    return list(solve(position, budget).moves)
