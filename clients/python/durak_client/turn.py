"""The turns and results that a bot receives, as objects of the rules library."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from random import Random

from durak_client import wire
from durak_rules import Card, Event, Outcome, Phase, Position, View
from durak_rules.cards import format_cards
from durak_rules.moves import cut_note
from durak_rules.view import LowestTrump

DEFAULT_BUDGET_MS = 90
_UNSENT = wire.with_budget(b"", DEFAULT_BUDGET_MS)
"""The message of every turn that `Turn.of` made, and that no referee sent."""


class Turn(wire.TurnFields):
    """A request for one move. It has all attributes of `View`, and the ones defined here.

    An attribute is decoded only when a bot reads it.
    """

    __slots__ = ()

    # The loop below the class turns each of these into a property that reads `view`.
    seat: int
    seats: int
    phase: Phase
    attacker: int
    defender: int
    attacks: tuple[Card, ...]
    defences: tuple[Card, ...]
    taken: bool
    limit: int
    bout: int
    idle_bouts: int
    stock_size: int
    discard: tuple[Card, ...]
    unseen: tuple[Card, ...]
    hand_sizes: tuple[int, ...]
    lowest_trump: LowestTrump | None
    events: list[Event]
    known_cards: Callable[[int], tuple[Card, ...]]
    has_passed: Callable[[int], bool]
    is_out: Callable[[int], bool]
    to_move: int

    @staticmethod
    def of(position: Position, seed: int = 0) -> "Turn":
        """Returns the turn of the seat to move, as a referee without clocks would ask it."""
        if not isinstance(position, Position):
            raise TypeError(f"Turn.of takes a Position, not {type(position)}")
        if position.outcome:
            raise ValueError("the game is over, so it is nobody's turn")
        seat, history = position.to_move, position.history
        since = max(0, len(history) - 1)
        while since and not (history[since].move and history[since].seat == seat):
            since -= 1
        return _of_view(position.view(seat, since), seed % 2**32)

    @property
    def rng(self) -> Random:
        """A random generator that the match's seed fixes, so that a match can be repeated."""
        if self._rng is None:
            self._rng = Random(self.random_seed)
        return self._rng

    def sample(self) -> Position:
        """Returns a full position that agrees with this turn. Each call deals another one."""
        return Position.sample(self.view, self.rng)

    def note(self, text: object) -> None:
        """Attaches up to 200 bytes to this turn's move, for you to read in a replay."""
        self._note = cut_note(str(text))

    def __eq__(self, other: object) -> bool:
        return self._recipe() == other._recipe() if isinstance(other, Turn) else NotImplemented

    def __hash__(self) -> int:
        return hash((self._id, self.random_seed))

    def __reduce__(self) -> tuple[object, ...]:
        return *self._recipe(), (None, {"_rng": self._rng})

    def _recipe(self) -> tuple[Callable[..., "Turn"], tuple[object, ...]]:
        if self._data is _UNSENT:
            return _of_view, (self.view, self.random_seed)
        return Turn, (self._data,)

    def __repr__(self) -> str:
        return (
            f"<Turn: seat {self.seat} to {self.phase}, trump {self.trump}, "
            f"hand {format_cards(self.hand)}, attacks [{format_cards(self.attacks)}], "
            f"defences [{format_cards(self.defences)}]>"
        )


for _name in Turn.__annotations__:
    setattr(Turn, _name, property(attrgetter(f"view.{_name}")))


def _of_view(view: View, random_seed: int) -> Turn:
    turn = Turn(_UNSENT)
    turn._show(view, random_seed)
    return turn


@dataclass(frozen=True)
class GameOver:
    game_id: int
    seat: int
    outcome: Outcome
    events: list[Event]
    cause: str
    """Why this bot forfeited, if it did."""

    @property
    def score(self) -> float:
        return self.outcome.score(self.seat)
