"""A position as one seat may know it."""

from enum import StrEnum
from typing import Any, NamedTuple

from durak_rules.cards import ALL_CARDS, Card, cards_of, mask_of
from durak_rules.events import Event
from durak_rules.moves import Move


class Phase(StrEnum):
    LEAD = "lead"
    DEFEND = "defend"
    THROW_IN = "throw_in"


class LowestTrump(NamedTuple):
    """The trump that was shown at the deal, and the seat that showed it."""

    seat: int
    card: Card


Shown = tuple[int, int, int]
"""What everybody knows of one hand: its size, the mask of the cards that were seen to go into it,
and how many of its other cards at the least are no trump below the lowest one dealt."""

ViewFields = tuple[Any, ...]
"""The fields of a `View`, in order."""


class View(NamedTuple):
    """All that `seat` may know. `Position.view` builds it; `shown` and the masks are internal."""

    seat: int
    to_move: int
    legal_moves: tuple[Move, ...]
    """Empty unless the seat is to move."""
    hand_mask: int
    trump_card: Card
    lowest_trump: LowestTrump | None
    stock_size: int
    discard_mask: int
    bout: int
    idle_bouts: int
    attacker: int
    defender: int
    limit: int
    attacks: tuple[Card, ...]
    defences: tuple[Card, ...]
    taken: bool
    passed_mask: int
    out_mask: int
    shown: tuple[Shown, ...]
    events: list[Event]

    @property
    def seats(self) -> int:
        return len(self.shown)

    @property
    def hand_sizes(self) -> tuple[int, ...]:
        return tuple([size for size, _, _ in self.shown])

    @property
    def trump(self) -> str:
        return self.trump_card.suit

    @property
    def phase(self) -> Phase:
        if not self.attacks:
            return Phase.LEAD
        return Phase.DEFEND if self.to_move == self.defender else Phase.THROW_IN

    @property
    def hand(self) -> tuple[Card, ...]:
        return cards_of(self.hand_mask)

    @property
    def discard(self) -> tuple[Card, ...]:
        return cards_of(self.discard_mask)

    @property
    def unseen(self) -> tuple[Card, ...]:
        """The cards that may be in the stock or in another hand."""
        seen = self.hand_mask | self.discard_mask | mask_of(self.attacks + self.defences)
        for _, known, _ in self.shown:
            seen |= known
        return cards_of(ALL_CARDS & ~(seen | 1 << self.trump_card))

    def known_cards(self, seat: int) -> tuple[Card, ...]:
        """The cards that everybody knows to be in that seat's hand."""
        return cards_of(self.shown[seat][1])

    def has_passed(self, seat: int) -> bool:
        return bool(self.passed_mask >> seat & 1)

    def is_out(self, seat: int) -> bool:
        return bool(self.out_mask >> seat & 1)
