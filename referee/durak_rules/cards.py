"""Cards, and sets of them as bit masks."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from durak_rules import bits
from durak_rules.bits import Mask

T = TypeVar("T")

RANKS = "6789TJQKA"
SUITS = "CDHS"
HAND_SIZE = 6

# Emoji keyboards put a variation selector after a suit symbol.
_SPELLINGS = str.maketrans("♣♦♥♠♧♢♡♤", SUITS * 2, "\ufe0e\ufe0f")


class NotationError(ValueError):
    """The text is not a card, a move or a deck."""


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
        """The rank is 6 to 10, and then 11 for the jack up to 14 for the ace."""
        return self >> 2

    @property
    def suit(self) -> str:
        """The suit is `C`, `D`, `H` or `S`."""
        return SUITS[self & 3]

    def beats(self, attack: "Card", trump: str) -> bool:
        return beating(attack, SUIT_MASKS.get(trump, 0)) & bits.only(self) != 0

    def __repr__(self) -> str:
        return _NAMES[self]

    def __format__(self, spec: str) -> str:
        return format(repr(self), spec)


DECK = tuple(Card(number) for number in range(24, 60))
"""All cards, sorted by rank and then by suit."""

_NAMES = {card: RANKS[card.rank - 6] + card.suit for card in DECK}
_BY_NAME = {str(card): card for card in DECK}
CARD_BY_NUMBER: dict[int, Card] = {card: card for card in DECK}


def mask_of(cards: Iterable[int]) -> Mask:
    mask = 0
    for card in cards:
        mask |= bits.only(card)
    return mask


def same_rank(card: int) -> Mask:
    return 0b1111 * bits.only(card & ~3)


def same_suit(card: int) -> Mask:
    return _CLUBS << (card & 3)


def beating(attack: int, trumps: Mask) -> Mask:
    """Returns the cards that beat `attack`: higher ones of its suit, and trumps if it is none."""
    suit = same_suit(attack)
    higher = suit & ~(bits.only(attack + 1) - 1)
    return higher if suit == trumps else higher | trumps


def table_of(of_one_rank: Callable[[Mask], tuple[T, ...]]) -> list[tuple[T, ...]]:
    """Builds a lookup table for `bits.joined` from a function of the cards of one rank.

    There are too many sets of cards, so the table has those of each stretch of `bits.WIDTH` cards.
    """
    table = []
    for first in DECK[:: bits.WIDTH]:
        stretch: list[tuple[T, ...]] = [()]
        for clubs in range(first, first + bits.WIDTH, len(SUITS)):
            pieces = [of_one_rank(suits * bits.only(clubs)) for suits in range(16)]
            stretch = [lower + piece for piece in pieces for lower in stretch]
        table += stretch
    return table


_CARDS = table_of(lambda mask: tuple([card for card in DECK if mask >> card & 1]))


def cards_of(mask: Mask) -> tuple[Card, ...]:
    """Returns the cards of a mask, sorted by rank and then by suit."""
    return bits.joined(_CARDS, mask, ())


def format_cards(cards: Iterable[Card]) -> str:
    return " ".join(map(_NAMES.__getitem__, cards))


def parse_cards(text: str) -> tuple[Card, ...]:
    return tuple(_BY_NAME.get(word) or Card.parse(word) for word in text.replace(",", " ").split())


ALL_CARDS = mask_of(DECK)
_CLUBS = mask_of(DECK[:: len(SUITS)])
SUIT_MASKS = {card.suit: same_suit(card) for card in DECK}
