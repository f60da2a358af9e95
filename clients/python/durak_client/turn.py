"""What a bot is told, as objects of the rules library."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from random import Random

from durak_client import wire
from durak_protocol.v1 import referee_pb2 as pb
from durak_rules import Card, Event, Move, Outcome, Phase, Position, View
from durak_rules.cards import SUITS, format_cards
from durak_rules.view import LowestTrump


class Turn:
    """One question to one seat. It has all attributes of `View`, and the ones defined here.

    Only what a bot reads is decoded.
    """

    __slots__ = ("_message", "_rng", "_view", "legal_moves")

    # Read from `view`, by the properties below the class.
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

    def __init__(self, message: wire.RawTurn) -> None:
        self._message: pb.Turn = message
        self._view: View | None = None
        self._rng: Random | None = None
        self.legal_moves: tuple[Move, ...] = tuple(map(wire.read_move, message.legal_moves[:]))

    @property
    def hand(self) -> tuple[Card, ...]:
        return tuple(map(wire.read_card, self._message.hand))

    @property
    def trump_card(self) -> Card:
        return wire.read_card(self._message.trump_card)

    @property
    def trump(self) -> str:
        return SUITS[self._message.trump_card & 3]

    @property
    def game_id(self) -> int:
        """Tells the games apart, for a bot that keeps notes on each."""
        return self._message.game_id

    @property
    def clock_ms(self) -> int:
        """What was left on the clock when the turn was sent; 0 when clocks are off."""
        return self._message.clock_ms

    @property
    def random_seed(self) -> int:
        return self._message.random_seed

    @property
    def rng(self) -> Random:
        """Randomness that the match seed fixes, so that a match can be repeated."""
        if self._rng is None:
            self._rng = Random(self.random_seed)
        return self._rng

    @property
    def view(self) -> View:
        if self._view is None:
            self._view = wire.view(self._message, self.legal_moves)
        return self._view

    def sample(self) -> Position:
        """A full position that agrees with this turn; another one at each call."""
        return Position.sample(self.view, self.rng)

    def __repr__(self) -> str:
        return (
            f"<Turn: seat {self.seat} to {self.phase}, trump {self.trump}, "
            f"hand {format_cards(self.hand)}, attacks [{format_cards(self.attacks)}], "
            f"defences [{format_cards(self.defences)}]>"
        )


for _name in Turn.__annotations__:
    setattr(Turn, _name, property(attrgetter(f"view.{_name}")))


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
