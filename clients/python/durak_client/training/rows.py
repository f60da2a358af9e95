"""Encodes views as rows. Trained weights depend on this layout, which docs/training.md gives."""

import numpy as np
from numpy.typing import NDArray

from durak_client.training import memory
from durak_rules import bits, cards
from durak_rules.cards import ALL_CARDS, DECK, HAND_SIZE
from durak_rules.events import SEAT_COUNTS
from durak_rules.moves import MOVES
from durak_rules.position import STALL_BOUTS
from durak_rules.view import View

_CARDS, _ACTIONS, _MOST_SEATS = len(DECK), len(MOVES), max(SEAT_COUNTS)
_PER_SEAT, _PER_TABLE = 9, 7

# These are the offsets of the later parts of an observation.
_KNOWN = 10 * _CARDS
_SEATS = _KNOWN + _MOST_SEATS * _CARDS
_TABLE = _SEATS + _MOST_SEATS * _PER_SEAT
_SIZE = _TABLE + _PER_TABLE

OBSERVATION_SIZE: int = _SIZE


def mark_legal(masks: bytearray, row: int, view: View) -> None:
    for move in view.legal_moves:
        masks[row * _ACTIONS + move.index] = 1


class Rows:
    """Holds observations and action masks. Write each row once, before reading any."""

    def __init__(self, count: int) -> None:
        # The array is not zeroed, because that is slow and every value is written anyway.
        array = np.empty(count * _SIZE, np.float32)
        legal = bytearray(count * _ACTIONS)
        if getattr(self, "_array", None) is not None:
            raise TypeError("rows are made once, as a write may be using their memory")
        self._array, self._values, self._legal = array, memory.floats(array), legal
        self._count = len(array) // _SIZE

    def observations(self) -> NDArray[np.float32]:
        return self._array.reshape(-1, _SIZE)

    def masks(self) -> NDArray[np.int8]:
        return np.frombuffer(self._legal, np.int8).reshape(-1, _ACTIONS)

    def write(self, row: int, view: View) -> None:
        # In compiled code, nothing else keeps the writes within the array.
        if not 0 <= row < self._count:
            raise IndexError(f"there is no row {row}")
        mark_legal(self._legal, row, view)
        self._write_cards(row * _SIZE, view)
        self._write_seats(row * _SIZE, view)
        self._write_table(row * _SIZE + _TABLE, view)

    def _write_cards(self, at: int, view: View) -> None:
        attacks, unbeaten, to_beat = 0, 0, 0
        for number, card in enumerate(view.attacks):
            attacks |= bits.only(card)
            if number >= len(view.defences):
                unbeaten |= bits.only(card)
            if number == len(view.defences) and not view.taken:
                to_beat = bits.only(card)
        values, trump_card = self._values, view.trump_card
        memory.set_cards(values, at, view.hand_mask)
        memory.set_cards(values, at + 1 * _CARDS, cards.same_suit(trump_card))
        memory.set_cards(values, at + 2 * _CARDS, bits.only(trump_card))
        memory.set_cards(values, at + 3 * _CARDS, bits.only(view.lowest_card) & ALL_CARDS)
        memory.set_cards(values, at + 4 * _CARDS, attacks)
        memory.set_cards(values, at + 5 * _CARDS, cards.mask_of(view.defences))
        memory.set_cards(values, at + 6 * _CARDS, unbeaten)
        memory.set_cards(values, at + 7 * _CARDS, to_beat)
        memory.set_cards(values, at + 8 * _CARDS, view.discard_mask)
        memory.set_cards(values, at + 9 * _CARDS, view.unseen_mask())

    def _write_seats(self, start: int, view: View) -> None:
        values, seats = self._values, len(view.shown)
        for step in range(_MOST_SEATS):
            known, at = start + _KNOWN + step * _CARDS, start + _SEATS + step * _PER_SEAT
            if step >= seats:
                memory.set_cards(values, known, 0)
                for index in range(at, at + _PER_SEAT):
                    values[index] = 0
                continue
            # Counting from the observer lets one policy play in every seat.
            seat = (view.seat + step) % seats
            shown = view.shown[seat]
            memory.set_cards(values, known, shown.known)
            values[at] = 1
            values[at + 1] = shown.size / _CARDS
            values[at + 2] = seat == view.to_move
            values[at + 3] = seat == view.attacker
            values[at + 4] = seat == view.defender
            values[at + 5] = shown.has_passed
            values[at + 6] = shown.is_out
            values[at + 7] = seat == view.lowest_seat and view.lowest_card != 0
            values[at + 8] = shown.dealt / HAND_SIZE

    def _write_table(self, at: int, view: View) -> None:
        values, phase = self._values, view.phase_index() if view.to_move >= 0 else -1
        values[at] = phase == 0
        values[at + 1] = phase == 1
        values[at + 2] = phase == 2
        values[at + 3] = view.taken
        values[at + 4] = view.limit / HAND_SIZE
        values[at + 5] = view.stock_size / _CARDS
        values[at + 6] = view.idle_bouts / STALL_BOUTS
