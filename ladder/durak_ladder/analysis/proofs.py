"""The mistakes of an endgame, where two seats are left and no card is hidden."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from durak_ladder.analysis.mistakes import Mistake
from durak_rules import Move, OutOfNodes, Position
from durak_rules.solver import Prover, is_endgame

FILE_NODES, GAME_NODES = 100_000, 5_000_000
"""For each endgame of many, and for one that somebody asks about."""


class Proof(NamedTuple):
    mistakes: list[Mistake]
    scores: dict[int, dict[int, float]]
    """For each move that was solved, what the two seats score if play is perfect from before it."""
    is_whole: bool


def prove(positions: Sequence[Position], moves: Sequence[Move], nodes: int) -> Proof:
    """Goes backwards, until the nodes are spent.

    So the score after each move is known already, and only the other moves of a seat that is not
    winning take a search. Small positions come first, and are parts of the larger ones.
    """
    numbers = [number for number, position in enumerate(positions, 1) if is_endgame(position)]
    prover, mistakes = Prover(nodes), list[Mistake]()
    scores: dict[int, dict[int, float]] = {}
    with suppress(OutOfNodes):
        for number in reversed(numbers):
            position = positions[number - 1]
            seat, was_played = position.to_move, number <= len(moves)  # or else it was forfeited
            if not was_played:
                after = 0.0
            elif outcome := positions[number].outcome:
                after = outcome.score(seat)
            else:
                after = scores[number + 1][seat]
            is_forced = was_played and len(position.legal_moves) == 1
            found = None if is_forced else prover.better_than(after, position)
            if found and was_played:
                before, better = found
                mistakes.append(
                    Mistake(number, seat, moves[number - 1], better, before, after, True)
                )
            best = found[0] if found else after
            rival = position.attacker + position.defender - seat
            scores[number] = {seat: best, rival: 1 - best}
    return Proof(mistakes[::-1], scores, len(scores) == len(numbers))
