"""Finds one game's mistakes: proven in its endgame, and estimated while the stock lasts.

In an endgame two seats are left and no card is hidden. Other moves without a stock are not judged
at all, because estimates of them fail the benchmark `analysis`.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from random import Random
from typing import NamedTuple

from durak_ladder.records.analysis.estimates import judge, view_of
from durak_rules import Move, OutOfNodes, Position, Record
from durak_rules.solver import Prover, is_endgame

FILE_NODES = 100_000  # The solver gets this many nodes for each endgame of a whole file.
GAME_NODES = 5_000_000  # It gets this many for one game that somebody asks about.


class Mistake(NamedTuple):
    move: int  # Moves are numbered from 1.
    seat: int
    played: Move
    better: Move
    before: float  # The better move would have scored this much.
    after: float
    proven: bool

    @property
    def cost(self) -> float:
        return self.before - self.after


class Proof(NamedTuple):
    mistakes: list[Mistake]
    scores: dict[int, dict[int, float]]  # Each solved move maps the two seats to their best scores.
    is_whole: bool


def prove(positions: Sequence[Position], moves: Sequence[Move], nodes: int) -> Proof:
    """Solves the endgame backwards from its last move, until the nodes are spent.

    The score after each move is then known, and only the other moves of a seat that is not
    winning need a search. Small positions come first, and are parts of the larger ones.
    """
    numbers = [number for number, position in enumerate(positions, 1) if is_endgame(position)]
    prover, mistakes = Prover(nodes), list[Mistake]()
    scores: dict[int, dict[int, float]] = {}
    with suppress(OutOfNodes):
        for number in reversed(numbers):
            position = positions[number - 1]
            seat, was_played = position.to_move, number <= len(moves)  # A forfeit has no move.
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


def estimate(number: int, position: Position, played: Move) -> Mistake | None:
    """Judges a move by its seat's view alone."""
    if not (verdict := judge(view_of(position), played, Random(number))):
        return None
    return Mistake(number, position.to_move, played, *verdict, proven=False)


class Review(NamedTuple):
    game: int
    record: Record
    proof: Proof
    mistakes: list[Mistake]  # They are in the order of the game.
    estimated: Collection[int]  # These seats' moves with a stock were judged too.


def review(game: int, record: Record, nodes: int, estimated: Collection[int]) -> Review:
    positions = list(record.positions())
    proof = prove(positions, record.moves, nodes)
    guesses = [
        estimate(number, position, move)
        for number, (move, position) in enumerate(zip(record.moves, positions, strict=False), 1)
        if position.to_move in estimated and position.stock_size
    ]
    mistakes = sorted([*proof.mistakes, *filter(None, guesses)], key=lambda found: found.move)
    return Review(game, record, proof, mistakes, estimated)
