"""What a seat knows, as arrays. Trained weights depend on the layout in docs/training.md."""

import numpy as np
from numpy.typing import NDArray

from durak_client.turn import Turn
from durak_rules import DECK, MOVES, Phase, View
from durak_rules.cards import HAND_SIZE, SUIT_MASKS, mask_of
from durak_rules.events import SEAT_COUNTS
from durak_rules.position import STALL_BOUTS

_MOST_SEATS = max(SEAT_COUNTS)
_CARD_ROWS, _PER_SEAT, _PER_TABLE = 10 + _MOST_SEATS, 9, 7
_CARD_NUMBERS = np.array(DECK, dtype=np.int64)

OBSERVATION_SIZE = _CARD_ROWS * len(DECK) + _MOST_SEATS * _PER_SEAT + _PER_TABLE


def encode(turn: Turn | View) -> NDArray[np.float32]:
    """`OBSERVATION_SIZE` numbers from 0 to 1, at any table size."""
    view = _view_of(turn)
    # Counting from the observer lets one policy play in every seat.
    seats = [(view.seat + step) % view.seats for step in range(view.seats)]
    absent = _MOST_SEATS - view.seats
    masks = _card_masks(view) + [view.shown[seat][1] for seat in seats] + [0] * absent
    cards = np.array(masks, dtype=np.int64)[:, None] >> _CARD_NUMBERS & 1
    numbers = [number for seat in seats for number in _seat_numbers(view, seat)]
    numbers += [0] * (absent * _PER_SEAT) + _table_numbers(view)
    return np.concatenate([cards.ravel(), numbers], dtype=np.float32)


def action_mask(turn: Turn | View) -> NDArray[np.int8]:
    """1 for each of `MOVES` that is legal; all 0 for a seat that is not to move."""
    mask = np.zeros(len(MOVES), dtype=np.int8)
    mask[[move.index for move in _view_of(turn).legal_moves]] = 1
    return mask


def _view_of(turn: Turn | View) -> View:
    view = turn.view if isinstance(turn, Turn) else turn
    if not isinstance(view, View):
        raise TypeError(
            f"a {type(turn).__name__} cannot be encoded: pass a Turn, or position.view(seat)"
        )
    return view


def _card_masks(view: View) -> list[int]:
    unbeaten = view.attacks[len(view.defences) :]
    return [
        view.hand_mask,
        SUIT_MASKS[view.trump],
        1 << view.trump_card,
        1 << view.lowest_trump.card if view.lowest_trump else 0,
        mask_of(view.attacks),
        mask_of(view.defences),
        mask_of(unbeaten),
        0 if view.taken else mask_of(unbeaten[:1]),
        view.discard_mask,
        mask_of(view.unseen),
    ]


def _seat_numbers(view: View, seat: int) -> list[float]:
    return [
        1,
        view.hand_sizes[seat] / len(DECK),
        seat == view.to_move,
        seat == view.attacker,
        seat == view.defender,
        view.has_passed(seat),
        view.is_out(seat),
        view.lowest_trump is not None and seat == view.lowest_trump.seat,
        view.shown[seat][2] / HAND_SIZE,
    ]


def _table_numbers(view: View) -> list[float]:
    phase = view.phase if view.to_move >= 0 else None
    return [
        phase is Phase.LEAD,
        phase is Phase.DEFEND,
        phase is Phase.THROW_IN,
        view.taken,
        view.limit / HAND_SIZE,
        view.stock_size / len(DECK),
        view.idle_bouts / STALL_BOUTS,
    ]
