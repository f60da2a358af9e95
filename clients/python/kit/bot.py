from durak_client import GameOver, Move, Turn, run


def choose(turn: Turn) -> Move:
    """Plays the cheapest card that it can, and otherwise takes or passes."""
    singles = [move for move in turn.legal_moves if len(move.cards) == 1]
    if not singles:
        return turn.legal_moves[-1]
    return min(singles, key=lambda move: (move.cards[0].suit == turn.trump, move.cards[0]))


def on_game_over(over: GameOver) -> None:
    """Called when a game ends. Forget that game here, or learn from it."""


if __name__ == "__main__":
    run(choose, on_game_over=on_game_over)
