"""The 137 moves of the game, and the lists of legal ones."""

from collections.abc import Iterable
from itertools import combinations

from durak_rules import bits
from durak_rules.bits import Mask
from durak_rules.cards import (
    DECK,
    SUITS,
    Card,
    NotationError,
    format_cards,
    mask_of,
    parse_cards,
    same_rank,
    table_of,
)

MOST_NOTE_BYTES = 200


class Move:
    """A move is cards of one rank, `take` or `pass`. Each exists only once, so `is` compares them.

    >>> Move.parse("7h 7♣")
    7C 7H
    >>> Move.parse("Take") is TAKE
    True
    """

    __slots__ = ("_text", "cards", "index", "mask", "rank_mask")

    def __init__(self, index: int, cards: tuple[Card, ...], text: str) -> None:
        self.index = index
        self.cards = cards
        self.mask = mask_of(cards)
        self.rank_mask = same_rank(cards[0]) if cards else 0
        self._text = text

    @staticmethod
    def parse(text: str) -> "Move":
        return (
            _BY_TEXT.get(text) or _BY_TEXT.get(text.strip().lower()) or Move.of(parse_cards(text))
        )

    @staticmethod
    def of(cards: Iterable[Card]) -> "Move":
        """Returns the move that plays these cards, given in any order."""
        cards = tuple(cards)
        move = _BY_MASK.get(mask_of(cards))
        if move is None or len(move.cards) != len(cards):
            raise NotationError(
                f"{format_cards(cards[:8])!r} is not a move: "
                "a move is take, pass, or different cards of one rank"
            )
        return move

    def __repr__(self) -> str:
        return self._text

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return Move.parse, (self._text,)


def cut_note(text: str) -> str:
    """Cuts a bot's note on a move at its limit, between two characters."""
    data = text[:MOST_NOTE_BYTES].encode(errors="replace")
    return data[:MOST_NOTE_BYTES].decode(errors="ignore")


_CARD_SETS = [
    cards
    for first in range(0, len(DECK), 4)
    for count in range(1, 5)
    for cards in combinations(DECK[first : first + 4], count)
]
TAKE = Move(len(_CARD_SETS), (), "take")
PASS = Move(len(_CARD_SETS) + 1, (), "pass")
MOVES = (*(Move(i, cards, format_cards(cards)) for i, cards in enumerate(_CARD_SETS)), TAKE, PASS)
"""All moves, sorted by rank, number of cards and suits, so that `MOVES[move.index] is move`."""

_BY_TEXT = {str(move): move for move in MOVES}
_BY_MASK = {move.mask: move for move in MOVES if move.cards}


def _of_one_rank(held: Mask, most: int) -> tuple[Move, ...]:
    rank = max(0, held.bit_length() - 25) // 4
    moves = MOVES[15 * rank : 15 * rank + 15]
    return tuple([m for m in moves if m.mask & held == m.mask and len(m.cards) <= most])


_LEADS = table_of(lambda held: _of_one_rank(held, len(SUITS)))
_SINGLES = table_of(lambda held: _of_one_rank(held, 1))
_SMALL_CHOICES: list[tuple[Move, ...]] = [()] * (2 * 64 * 64)


def leads(hand: Mask, limit: int) -> tuple[Move, ...]:
    """Returns a move for each choice of up to `limit` cards of one rank from `hand`."""
    moves = bits.joined(_LEADS, hand, ())
    return moves if limit >= 4 else tuple([move for move in moves if len(move.cards) <= limit])


def singles(cards: Mask, otherwise: tuple[Move]) -> tuple[Move, ...]:
    """Returns a move for each card alone, followed by `otherwise`, which is take or pass."""
    if not cards:
        return otherwise
    if bits.count(cards) > 2:
        return bits.joined(_SINGLES, cards, otherwise)
    # Most choices have one or two cards, and caching them saves making and freeing a tuple.
    first, second = bits.lowest(cards), bits.lowest(cards & cards - 1 or cards)
    last = otherwise[0]
    key = 2 * (64 * first + second) + last.index % 2  # Take and pass have adjacent indexes.
    if not _SMALL_CHOICES[key]:
        _SMALL_CHOICES[key] = bits.joined(_SINGLES, cards, otherwise)
    return _SMALL_CHOICES[key]
