"""Write a Durak bot in Python.

    from durak_client import run

    def choose(turn):
        return turn.legal_moves[0]

    run(choose)

The names exported here are public; docs/writing-a-bot.md describes them.
"""

from durak_client.play import run, run_batch
from durak_client.turn import GameOver, Turn
from durak_rules import PASS, TAKE, Card, Move, Phase

__all__ = ["PASS", "TAKE", "Card", "GameOver", "Move", "Phase", "Turn", "run", "run_batch"]
