"""What a mistake is."""

from typing import NamedTuple

from durak_rules import Move


class Mistake(NamedTuple):
    move: int
    """Its number in the game, from 1."""
    seat: int
    played: Move
    better: Move
    before: float
    """The mover's score with the better move."""
    after: float
    proven: bool

    @property
    def cost(self) -> float:
        return self.before - self.after
