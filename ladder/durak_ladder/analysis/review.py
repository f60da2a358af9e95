"""One game's mistakes: proven in its endgame, and estimated before it.

Playouts misjudge an endgame that outruns the solver, so nothing is said of that.
"""

from collections.abc import Collection
from typing import NamedTuple

from durak_ladder.analysis.estimates import estimate
from durak_ladder.analysis.mistakes import Mistake
from durak_ladder.analysis.proofs import Proof, prove
from durak_rules import Record
from durak_rules.solver import is_endgame


class Review(NamedTuple):
    game: int
    record: Record
    proof: Proof
    mistakes: list[Mistake]
    """In the order of the game."""
    estimated: Collection[int]
    """The seats whose other moves were judged too."""


def review(game: int, record: Record, nodes: int, estimated: Collection[int]) -> Review:
    positions = list(record.positions())
    proof = prove(positions, record.moves, nodes)
    guesses = [
        estimate(number, position.view(position.to_move), move)
        for number, (move, position) in enumerate(zip(record.moves, positions, strict=False), 1)
        if position.to_move in estimated and not is_endgame(position)
    ]
    mistakes = sorted([*proof.mistakes, *filter(None, guesses)], key=lambda found: found.move)
    return Review(game, record, proof, mistakes, estimated)
