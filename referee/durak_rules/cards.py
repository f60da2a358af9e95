"""Cards, and sets of cards as bit masks (bit `card` stands for that card)."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from durak_rules.errors import NotationError

RANKS = "6789TJQKA"
SUITS = "CDHS"
HAND_SIZE = 6
Joinable = TypeVar("Joinable", bytes, tuple[Any, ...])

# Emoji keyboards put a variation selector after a suit symbol.
_SPELLINGS = str.maketrans("♣♦♥♠♧♢♡♤", SUITS * 2, "\ufe0e\ufe0f")


class Card(int):
    """One of the 36 cards. Its number, 4 × rank + suit, is the protocol's number for it.

    >>> card = Card.parse("10♥")
    >>> str(card), card.rank, card.suit
    ('TH', 10, 'H')
    >>> card.beats(Card.parse("AS"), trump="H")
    True
    """

    __slots__ = ()

    @staticmethod
    def parse(text: str) -> "Card":
        """Reads `7H`, `7h`, `7♥` or `10H`."""
        name = text.strip().upper().translate(_SPELLINGS).replace("10", "T")
        if name not in _BY_NAME:
            raise NotationError(
                f"{text[:20]!r} is not a card: write a rank (6 7 8 9 T J Q K A) "
                "and a suit (C D H S), as in 7H"
            )
        return _BY_NAME[name]

    @property
    def rank(self) -> int:
        """6 to 10, then 11 for the jack up to 14 for the ace."""
        return self >> 2

    @property
    def suit(self) -> str:
        """`C`, `D`, `H` or `S`."""
        return SUITS[self & 3]

    def beats(self, attack: "Card", trump: str) -> bool:
        if self.suit == attack.suit:
            return self > attack
        return self.suit == trump

    def __repr__(self) -> str:
        return _NAMES[self]

    def __format__(self, spec: str) -> str:
        return format(repr(self), spec)


DECK = tuple(Card(number) for number in range(24, 60))
"""All cards, by rank and then suit."""

_NAMES = {card: RANKS[card.rank - 6] + card.suit for card in DECK}
_BY_NAME = {str(card): card for card in DECK}
CARD_BY_NUMBER: dict[int, Card] = {card: card for card in DECK}


def mask_of(cards: Iterable[int]) -> int:
    mask = 0
    for card in cards:
        mask |= 1 << card
    return mask


def by_three_ranks(empty: Joinable, of_rank: Callable[[int], Joinable]) -> list[list[Joinable]]:
    """Three tables that join `of_rank` over all subsets of ranks 6-8, 9-J and Q-A.

    Index them with `mask >> 24 & 0xFFF`, `mask >> 36 & 0xFFF` and `mask >> 48`.
    """
    tables = []
    for start in (24, 36, 48):
        table = [empty]
        for shift in range(start, start + 12, 4):
            parts = [of_rank(suits << shift) for suits in range(16)]
            table = [lower + part for part in parts for lower in table]
        tables.append(table)
    return tables


_LOW, _MIDDLE, _HIGH = by_three_ranks((), lambda mask: tuple(c for c in DECK if mask >> c & 1))


def cards_of(mask: int) -> tuple[Card, ...]:
    """The cards of a mask, by rank and then suit."""
    return _LOW[mask >> 24 & 0xFFF] + _MIDDLE[mask >> 36 & 0xFFF] + _HIGH[mask >> 48]


def format_cards(cards: Iterable[Card]) -> str:
    return " ".join(map(_NAMES.__getitem__, cards))


def parse_cards(text: str) -> tuple[Card, ...]:
    return tuple(_BY_NAME.get(word) or Card.parse(word) for word in text.replace(",", " ").split())


ALL_CARDS = mask_of(DECK)
SUIT_MASKS = {suit: mask_of(card for card in DECK if card.suit == suit) for suit in SUITS}
BEATEN_BY = {
    trump: {attack: mask_of(c for c in DECK if c.beats(attack, trump)) for attack in DECK}
    for trump in SUITS
}
"""`BEATEN_BY[trump][attack]` is the mask of the cards that beat `attack`."""
