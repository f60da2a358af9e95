"""Encodes what a seat knows as arrays."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from durak_client.training.rows import Rows, mark_legal
from durak_client.turn import Turn
from durak_rules import MOVES, View


def encode(turn: Turn | View) -> NDArray[np.float32]:
    """Returns `OBSERVATION_SIZE` numbers from 0 to 1, for any number of seats."""
    return _rows_of([turn]).observations().ravel()


def action_mask(turn: Turn | View) -> NDArray[np.int8]:
    """Returns 1 for each of `MOVES` that is legal, and all 0 for a seat that is not to move."""
    mask = bytearray(len(MOVES))
    mark_legal(mask, 0, _view_of(turn))
    return np.frombuffer(mask, np.int8)


def encode_batch(turns: Iterable[Turn | View]) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
    """Returns observations and action masks with a row for each turn, as `DurakBatch` does."""
    if isinstance(turns, Turn | View):
        raise TypeError("encode_batch takes a list of turns: for a single one, call encode")
    rows = _rows_of(list(turns))
    return rows.observations(), rows.masks()


def _rows_of(turns: list[Turn | View]) -> Rows:
    rows = Rows(len(turns))
    for row, turn in enumerate(turns):
        rows.write(row, _view_of(turn))
    return rows


def _view_of(turn: Turn | View) -> View:
    view = turn.view if isinstance(turn, Turn) else turn
    if not isinstance(view, View):
        raise TypeError(
            f"a {type(turn).__name__} cannot be encoded: pass a Turn, or position.view(seat)"
        )
    return view
