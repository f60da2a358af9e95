"""Plays any legal move, each as likely as the others."""

from durak_client import Move, Turn


def choose(turn: Turn) -> Move:
    return turn.legal_moves[turn.random_seed % len(turn.legal_moves)]
