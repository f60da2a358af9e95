"""The network that values a move, for the champion and for the bots that `durak train` makes."""

from collections.abc import Sequence
from contextlib import suppress
from os import PathLike
from random import Random
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from durak_client.training import layers
from durak_client.training.features import FEATURES, WIDTH, Options, options
from durak_client.turn import Turn
from durak_rules import MOVES, Move, OutOfNodes, Position, View, solve

SOLVER_NODES = 8000
"""Even an interpreted install searches this many within the time that a move earns."""


class Network:
    """Gives two outputs for each move, which are the log-odds that the mover will not lose.

    The first holds against the mix of rivals that it trained with, and decides its moves. The
    second holds against copies of itself, so it favours no seat.
    """

    SHAPES = ((FEATURES, 256), (64, 256), (2, 64))
    """The shapes of the layers. None needs a bias, as some features are always there."""
    ONE = 1 << 10
    """A weight or an output of 1.0 is held as this whole number."""

    def __init__(self, weights: Sequence[NDArray[np.int16]]) -> None:
        if tuple([layer.shape for layer in weights if layer.dtype == np.int16]) != self.SHAPES:
            raise ValueError(f"a network's weights are int16 arrays with the shapes {self.SHAPES}")
        first, second, last = (layer.copy("C") for layer in weights)
        first[0] = 0  # The zeros that end a description must add nothing.
        self._weights = first, second, last

    @staticmethod
    def load(path: str | PathLike[str]) -> "Network":
        return Network(read_arrays(path))

    def save(self, path: str | PathLike[str]) -> None:
        with open(path, "wb") as file:  # Given a name, numpy would add .npz to it.
            np.savez_compressed(file, *self._weights)

    def choose(self, turn: Turn | View) -> Move:
        """Plays as a bot. It keeps nothing between turns, and reads no clock."""
        view = turn.view if isinstance(turn, Turn) else turn
        if len(view.legal_moves) == 1:
            return view.legal_moves[0]
        found = options([view])
        ranking = np.argsort(~self.outputs(found.features)[:, 0], kind="stable")
        moves: list[Move] = [MOVES[action] for action in found.actions[ranking]]
        if not view.stock_size and sum([not shown.is_out for shown in view.shown]) == 2:
            # No card is hidden now, so any sample is the true position.
            with suppress(OutOfNodes):
                proven = solve(Position.sample(view, Random(0)), SOLVER_NODES).moves
                return next(move for move in [*moves, *proven] if move in proven)
        return moves[0]

    def outputs(self, features: NDArray[np.uint16]) -> NDArray[np.int16]:
        """Returns the two outputs for each description."""
        features = np.ascontiguousarray(features, np.uint16)
        # In compiled code, nothing else keeps the reads within the arrays.
        if features.shape[1:] != (WIDTH,) or features.max(initial=0) >= FEATURES:
            raise ValueError("a network's inputs are the features that options() returns")
        first, second, last = self._weights
        out = np.empty((len(features), 2), np.int16)
        layers.forward(features, first, second, last, out)
        return out


def read_arrays(path: str | PathLike[str]) -> list[NDArray[Any]]:
    try:
        with np.load(path) as file:
            return list(file.values())
    except (BadZipFile, EOFError, TypeError, ValueError):
        raise ValueError(f"{path} is damaged, or was not written by durak train") from None


def best_rows(options: Options, scores: NDArray[np.number]) -> NDArray[np.int64]:
    """Returns the row with the highest score for each view that has any. The first wins a tie."""
    if scores.shape != options.views.shape:
        raise ValueError("best_rows takes one score for each move, such as outputs[:, 0]")
    starts = np.flatnonzero(np.diff(options.views, prepend=-1))
    highest = np.repeat(np.maximum.reduceat(scores, starts), np.diff(starts, append=len(scores)))
    rows = np.flatnonzero(scores == highest)
    return rows[np.searchsorted(rows, starts)]


def chances(outputs: NDArray[np.int16]) -> NDArray[np.float32]:
    """Turns outputs into chances from 0 to 1."""
    return np.asarray(1 / (1 + np.exp(outputs / np.float32(-Network.ONE))), np.float32)
