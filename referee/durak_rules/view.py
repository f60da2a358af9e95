"""A position as one seat may know it."""

from dataclasses import dataclass, fields
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple

from durak_rules import bits, cards
from durak_rules.bits import Mask
from durak_rules.cards import ALL_CARDS, CARD_BY_NUMBER, Card
from durak_rules.events import Event
from durak_rules.moves import Move


class Phase(StrEnum):
    LEAD = "lead"
    DEFEND = "defend"
    THROW_IN = "throw_in"


_PHASES = tuple(Phase)


class LowestTrump(NamedTuple):
    """The trump that was shown at the deal, and the seat that showed it."""

    seat: int
    card: Card


def lowest_trump(seat: int, card: int) -> LowestTrump | None:
    return LowestTrump(seat, CARD_BY_NUMBER[card]) if card else None


@dataclass(kw_only=True)
class Shown:
    """What everybody knows about one seat. Users' pickles of views and turns name this class."""

    size: int
    known: Mask
    """The cards that everybody saw go into the seat's hand."""
    dealt: int
    """At least this many of its other cards were dealt, so none is a trump below the lowest."""
    has_passed: bool
    is_out: bool

    def __reduce__(self) -> tuple[Any, ...]:
        return _by_fields(self)


@dataclass(kw_only=True)
class View:
    """All that `seat` may know. `Position.view` builds it, and the manual lists what is public."""

    seat: int
    to_move: int
    legal_moves: tuple[Move, ...]
    """There are none unless the seat is to move."""
    hand_mask: Mask
    trump_card: Card
    lowest_seat: int
    lowest_card: int
    """The trump that was shown at the deal, or 0 if nobody was dealt a trump."""
    stock_size: int
    discard_mask: Mask
    bout: int
    idle_bouts: int
    attacker: int
    defender: int
    limit: int
    attacks: tuple[Card, ...]
    defences: tuple[Card, ...]
    taken: bool
    shown: tuple[Shown, ...]
    events: list[Event]

    @property
    def seats(self) -> int:
        return len(self.shown)

    @property
    def hand_sizes(self) -> tuple[int, ...]:
        return tuple([shown.size for shown in self.shown])

    @property
    def trump(self) -> str:
        return self.trump_card.suit

    @property
    def lowest_trump(self) -> LowestTrump | None:
        return lowest_trump(self.lowest_seat, self.lowest_card)

    @property
    def phase(self) -> Phase:
        return _PHASES[self.phase_index()]

    def phase_index(self) -> int:
        """Returns the phase's index in `Phase`, which is faster to get than the enum."""
        if not self.attacks:
            return 0
        return 1 if self.to_move == self.defender else 2

    @property
    def hand(self) -> tuple[Card, ...]:
        return cards.cards_of(self.hand_mask)

    @property
    def discard(self) -> tuple[Card, ...]:
        return cards.cards_of(self.discard_mask)

    @property
    def unseen(self) -> tuple[Card, ...]:
        """The cards that may be in the stock or in another hand."""
        return cards.cards_of(self.unseen_mask())

    def unseen_mask(self) -> Mask:
        seen = self.hand_mask | self.discard_mask | bits.only(self.trump_card)
        seen |= cards.mask_of(self.attacks) | cards.mask_of(self.defences)
        for shown in self.shown:
            seen |= shown.known
        return ALL_CARDS & ~seen

    def known_cards(self, seat: int) -> tuple[Card, ...]:
        """Returns the cards that everybody knows to be in that seat's hand."""
        return cards.cards_of(self.shown[seat].known)

    def has_passed(self, seat: int) -> bool:
        return seat < len(self.shown) and self.shown[seat].has_passed

    def is_out(self, seat: int) -> bool:
        return seat < len(self.shown) and self.shown[seat].is_out

    def __reduce__(self) -> tuple[Any, ...]:
        return _by_fields(self)


def _by_fields(value: Shown | View) -> tuple[Any, ...]:
    """Pickles a value by its fields, so that compiled and interpreted installs agree."""
    return partial(type(value), **{f.name: getattr(value, f.name) for f in fields(value)}), ()
