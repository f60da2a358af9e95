"""Asks the champion what a seat's chances are, and what its moves are worth.

A chance is that of not losing, if the champion's network plays on in every seat. It follows from
the seat's view alone.
"""

import sys
from collections.abc import Sequence
from math import sqrt
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_client.house.champion import NETWORK
from durak_client.training import best_rows, chances, options
from durak_rules import MOVES, Move, Position, View

LEAST_COST = 0.05
SAMPLES = 64
LOOK_AHEAD = 12  # A sample is played on for this many moves, and then to the seat's next turn.
STANDARD_ERRORS = 3
OPTIMISM = 150  # The network's outputs are too high by this, as its rivals slipped in training.


class Verdict(NamedTuple):
    better: Move
    before: float
    after: float


def view_of(position: Position) -> View:
    """Returns the view of the seat to move, without the events, which the network ignores."""
    return position.view(position.to_move, sys.maxsize)


def best_moves(views: Sequence[View]) -> tuple[list[Move], NDArray[np.float32]]:
    """Returns the network's move for each view, and the seat's chance after it."""
    found = options(views)
    outputs = NETWORK.outputs(found.features)
    rows = best_rows(found, outputs[:, 0])
    return [MOVES[action] for action in found.actions[rows]], _chances(outputs[rows])


def judge(view: View, played: Move, rng: Random) -> Verdict | None:
    """Finds a move that both the network and a trial on guesses of the hidden cards prefer."""
    found = options([view])
    outputs = NETWORK.outputs(found.features)
    best = int(outputs[:, 0].argmax())
    # To the network, a lead of several cards is like the lead of its first.
    own = list(found.actions).index((Move.of(played.cards[:1]) if played.cards else played).index)
    hoped, got = _chances(outputs[[best, own]])
    if hoped - got < LEAST_COST:
        return None
    better = MOVES[found.actions[best]]
    # Both moves meet the same cards, so the luck of a guess cancels out.
    guesses = [Position.sample(view, rng) for _ in range(SAMPLES)]
    before, after = (_try(move, guesses) for move in (better, played))
    gains = before - after
    if gains.mean() < max(LEAST_COST, STANDARD_ERRORS * gains.std() / sqrt(SAMPLES)):
        return None
    return Verdict(better, round(float(before.mean()), 2), round(float(after.mean()), 2))


def _chances(outputs: NDArray[np.int16]) -> NDArray[np.float32]:
    return chances(outputs[:, 1].clip(-30_000) - OPTIMISM)


def _try(move: Move, guesses: Sequence[Position]) -> NDArray[np.float64]:
    """Returns the mover's chance in each guess, some moves after `move`."""
    seat, results = guesses[0].to_move, np.ones(len(guesses))
    playing = {number: guess.copy() for number, guess in enumerate(guesses)}
    moves, made = [move] * len(guesses), 0
    while playing:
        for (number, position), move in zip(list(playing.items()), moves, strict=True):
            position.play(move)
            if position.outcome or position.is_out(seat):
                results[number] = position.outcome.score(seat) if position.outcome else 1
                del playing[number]
        made += 1
        best, hopes = best_moves([view_of(position) for position in playing.values()])
        moves = []
        for (number, position), move, hope in zip(list(playing.items()), best, hopes, strict=True):
            if made >= LOOK_AHEAD and position.to_move == seat:
                results[number] = hope
                del playing[number]
            else:
                moves.append(move)
    return results
