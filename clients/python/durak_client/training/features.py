"""Describes what a seat would know after each of its moves, as the inputs of a `Network`.

Every input is 0 or 1, and few are 1, so a description is a list of their numbers. No input tells
the three plain suits apart, so what a network learns about one of them holds for all. Trained
weights depend on every detail here, so none may change.
"""

from collections.abc import Sequence
from itertools import accumulate
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_rules import bits, cards
from durak_rules.bits import Mask
from durak_rules.cards import DECK, HAND_SIZE
from durak_rules.moves import TAKE, Move
from durak_rules.view import View

WIDTH = 112
"""The length of a description. It ends in zeros, as no feature has the number 0."""

# A group has a feature for each combination of up to five small numbers, and its shape says how
# many values each number has. The last value also stands for all larger ones.
_SHAPES = {
    "own_card": (4, 18, 2, 3),
    "known_card": (3, 2, 18, 2),
    "unseen_trump": (4, 9),
    "open_card": (2, 18, 2, 2, 3),
    "beaten_card": (2, 18),
    "rank": (2, 9, 4, 3, 3),
    "table_rank": (6, 3, 3, 3, 3),
    "suit_sizes": (2, 2, 5, 4, 4),
    "suit_top": (2, 2, 64),
    "rival": (3, 2, 16),
    "own_size": (4, 20),
    "sizes_after": (2, 2, 10, 10),
    "room": (6, 6, 2),
    "roles": (3, 6, 3, 4),
    "stock": (25,),
    "stock_after": (2, 25),
    "draws": (6, 7),
    "last_card": (3, 9),
    "bouts": (8, 4),
    "exposed_card": (2, 18),
}
_STARTS = list(accumulate(map(prod, _SHAPES.values()), initial=1))
_SIZES = [size for shape in _SHAPES.values() for size in (*shape, 1, 1, 1, 1)[:5]]
FEATURES: int = _STARTS[len(_SHAPES)]

_OWN_CARD, _KNOWN_CARD, _UNSEEN_TRUMP, _OPEN_CARD, _BEATEN_CARD, _RANK, _TABLE_RANK = range(7)
_SUIT_SIZES, _SUIT_TOP, _RIVAL, _OWN_SIZE, _SIZES_AFTER, _ROOM, _ROLES = range(7, 14)
_STOCK, _STOCK_AFTER, _DRAWS, _LAST_CARD, _BOUTS, _EXPOSED_CARD = range(14, 20)
_FIRST_CARD, _CARDS = DECK[0], len(DECK)


class Options(NamedTuple):
    """The moves to choose from, with a row for each. Those of one view lie together."""

    views: NDArray[np.int64]
    """The index of the view that the move belongs to."""
    actions: NDArray[np.uint8]
    features: NDArray[np.uint16]


def options(views: Sequence[View]) -> Options:
    """Lists and describes the legal moves of each view.

    Leads of several cards are left out: it is as good to lead one, and to throw in the others.
    """
    writer, actions, counts = _Writer(), bytearray(), bytearray()
    for view in views:
        before = len(actions)
        for move in view.legal_moves:
            if len(move.cards) < 2:
                actions.append(move.index)
                writer.describe(view, move)
        counts.append(len(actions) - before)
    return Options(
        np.repeat(np.arange(len(counts)), np.frombuffer(counts, np.uint8)),
        np.frombuffer(actions, np.uint8),
        np.frombuffer(writer.written, "<u2").reshape(-1, WIDTH),
    )


class _Writer:
    """Appends a description for each move. Cards that a seat has taken count as in its hand."""

    def __init__(self) -> None:
        self.written = bytearray()
        self.blank = bytes(2 * WIDTH)

    def describe(self, view: View, move: Move) -> None:
        self.at = len(self.written)
        self.written += self.blank
        self.defends, self.taken = view.seat == view.defender, view.taken or move is TAKE
        # The six kinds are a defence, an attack and a pass, each before and after a take.
        self.kind = (0 if self.defends else 1 if move.mask else 2) + 3 * self.taken
        stock = view.stock_size
        self.stage, self.late = (stock > 0) + (stock > 6) + (stock > 14), stock == 0
        self.trumps = cards.same_suit(view.trump_card)
        self.table = cards.mask_of(view.attacks) | cards.mask_of(view.defences) | move.mask
        self.hand = view.hand_mask ^ move.mask
        if self.taken and self.defends:
            self.hand |= self.table
        self.unseen = view.unseen_mask()
        self._rivals(view)
        self._own_cards(view)
        self._bout(view, move)
        self._ranks()
        self._suits()
        self._draws(view)

    def _rivals(self, view: View) -> None:
        seats, playing = len(view.shown), 0
        for shown in view.shown:
            playing += not shown.is_out
        self.theirs = self.defence = place = defender = 0
        for step in range(1, seats):
            seat = (view.seat + step) % seats
            shown = view.shown[seat]
            if shown.is_out:
                continue
            place += 1
            known, size = shown.known, shown.size
            if playing == 2 and view.stock_size < 2:
                known, self.unseen = known | self.unseen, 0
            if seat == view.defender:
                defender, self.defence = place, known
                if self.taken:
                    known, size = known | self.table, size + bits.count(self.table)
            self.theirs |= known
            side = 0 if place == 1 else 1 if place == playing - 1 else 2  # left, right or opposite
            self._add(_RIVAL, side, self.late, size)
            while known:
                card = bits.lowest(known)
                known &= known - 1
                self._add(_KNOWN_CARD, side, self.late, self._worth(card), _above(card, self.hand))
        role = 0 if self.defends else 1 if view.seat == view.attacker else 2
        self._add(_ROLES, playing - 2, self.kind, role, defender)

    def _own_cards(self, view: View) -> None:
        shown = view.shown[view.seat]
        exposed = 0 if self.late else shown.known | self.table
        self._add(_OWN_SIZE, self.stage, bits.count(self.hand))
        left = self.hand
        while left:
            card = bits.lowest(left)
            left &= left - 1
            known, unseen = _above(card, self.theirs), _above(card, self.unseen)
            self._add(_OWN_CARD, self.stage, self._worth(card), known, unseen)
            if exposed & bits.only(card):
                self._add(_EXPOSED_CARD, self.stage // 2, self._worth(card))
        left = self.unseen & self.trumps
        while left:
            self._add(_UNSEEN_TRUMP, self.stage, _rank(bits.lowest(left)))
            left &= left - 1

    def _bout(self, view: View, move: Move) -> None:
        attacks = len(view.attacks) + (move.mask != 0 and not self.defends)
        self._add(_ROOM, self.kind, view.limit - attacks, self.late)
        self._add(_BOUTS, view.bout // 3, (view.idle_bouts + 9) // 12)
        if self.taken:
            return
        unbeaten = 0 if self.defends else move.mask
        for number in range(len(view.defences) + self.defends, len(view.attacks)):
            unbeaten |= bits.only(view.attacks[number])
        defence, left = self.hand if self.defends else self.defence, self.table
        while left:
            card = bits.lowest(left)
            left &= left - 1
            worth = self._worth(card)
            if unbeaten & bits.only(card):
                known, unseen = _above(card, defence), _above(card, self.unseen)
                trumps = bits.count(defence & self.trumps)
                self._add(_OPEN_CARD, self.defends, worth, known, trumps, unseen)
            else:
                self._add(_BEATEN_CARD, 0 if self.kind < 2 else 1, worth)

    def _ranks(self) -> None:
        for rank in range(_CARDS // 4):
            same = cards.same_rank(_FIRST_CARD + 4 * rank)
            own, known = bits.count(self.hand & same), bits.count(self.theirs & same)
            unseen = bits.count(self.unseen & same)
            if own or known or unseen:
                self._add(_RANK, self.late, rank, own, known, unseen)
            if self.table & same:
                self._add(_TABLE_RANK, self.kind, rank // 3, own, known, unseen)

    def _suits(self) -> None:
        for suit in range(4):
            same = cards.same_suit(suit)
            own, known, unseen = self.hand & same, self.theirs & same, self.unseen & same
            trump = same == self.trumps
            held, seen = bits.count(own), bits.count(known)
            self._add(_SUIT_SIZES, trump, self.late, held, seen, bits.count(unseen))
            # The digits of `holders`, in base 4, say who has the suit's three highest cards.
            holders, left = 0, own | known | unseen
            while left:
                lowest = bits.only(bits.lowest(left))
                left ^= lowest
                holders = (4 * holders + (1 if own & lowest else 2 if known & lowest else 3)) & 63
            self._add(_SUIT_TOP, trump, self.late, holders)

    def _draws(self, view: View) -> None:
        """Describes how the seats would draw if the bout ended now."""
        seats, stock = len(view.shown), view.stock_size
        own = fewest = _CARDS
        last_card = 0
        for step in range(seats + 1):
            seat = view.defender if step == seats else (view.attacker + step) % seats
            shown = view.shown[seat]
            if shown.is_out or (seat == view.defender and step < seats):
                continue
            size = shown.size + (bits.count(self.table) if self.taken and step == seats else 0)
            if seat == view.seat:
                size = bits.count(self.hand)
            drawn = min(max(0, HAND_SIZE - size), stock)
            stock -= drawn
            if drawn and not stock:
                last_card = 1 if seat == view.seat else 2
            if seat == view.seat:
                own = size + drawn
                self._add(_DRAWS, self.kind, drawn)
            else:
                fewest = min(fewest, size + drawn)
        leads = self.defends != self.taken
        self._add(_SIZES_AFTER, stock == 0, leads, own, fewest)
        self._add(_STOCK, view.stock_size)
        self._add(_STOCK_AFTER, leads, stock)
        if view.stock_size:
            self._add(_LAST_CARD, last_card, _rank(view.trump_card))

    def _worth(self, card: int) -> int:
        return _rank(card) + (9 if self.trumps & bits.only(card) else 0)

    def _add(self, group: int, a: int, b: int = 0, c: int = 0, d: int = 0, e: int = 0) -> None:
        at = 5 * group
        number = min(a, _SIZES[at] - 1)
        number = number * _SIZES[at + 1] + min(b, _SIZES[at + 1] - 1)
        number = number * _SIZES[at + 2] + min(c, _SIZES[at + 2] - 1)
        number = number * _SIZES[at + 3] + min(d, _SIZES[at + 3] - 1)
        number = number * _SIZES[at + 4] + min(e, _SIZES[at + 4] - 1) + _STARTS[group]
        self.written[self.at], self.written[self.at + 1] = number & 255, number >> 8
        self.at += 2


def _rank(card: int) -> int:
    return (card - _FIRST_CARD) // 4


def _above(card: int, among: Mask) -> int:
    """Counts the higher cards of the same suit."""
    return bits.count((among & cards.same_suit(card)) >> card + 1)
