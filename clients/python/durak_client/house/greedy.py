"""Plays its cheapest card whenever it can. It anchors the Elo scale, so it never changes."""

from durak_client import Move, Turn


def choose(turn: Turn) -> Move:
    trump = turn.trump
    singles = [move for move in turn.legal_moves if len(move.cards) == 1]
    if not singles:
        return turn.legal_moves[-1]  # The last move is take or pass.
    # Cards compare by rank, then by suit.
    return min(singles, key=lambda move: (move.cards[0].suit == trump, move.cards[0]))
