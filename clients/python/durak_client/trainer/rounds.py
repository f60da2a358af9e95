"""Plays one round of training games, and works out what each of the learner's moves was worth."""

import os
import signal
from multiprocessing import parent_process
from threading import Thread
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_client.trainer.league import Rival
from durak_client.training import Network, best_rows, chances, options
from durak_client.training.batch import DurakBatch

ROWS, STEPS = 192, 300
TRACE = 0.8  # This is the λ of TD(λ): how much a move learns from the moves after the next.
NOISE = 35  # Noise of this size is added to the outputs, so that the learner tries close moves.
SLIPS = 0.015  # This share of its moves gets far more noise, so that it also learns of bad ones.


class Round(NamedTuple):
    features: NDArray[np.uint16]
    targets: NDArray[np.float32]
    """What the two outputs should have been, as chances. NaN means that nothing was learned."""
    games: int
    score: float
    """The mean score of the learner's seats."""


def start_player() -> None:
    """Prepares a process to play rounds. It leaves Ctrl-C to its parent, and never outlives it."""

    def follow_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=follow_parent, daemon=True).start()


def play(network: Network, rival: Rival, seats: int, seed: int) -> Round:
    batch, rng = DurakBatch(ROWS, seats, seed), np.random.default_rng(seed)
    rows, step = np.arange(ROWS), batch.reset()
    learns = (np.add.outer(rows, range(seats)) % 2 == 0) | (rival is None)
    steps, features, results = [], [], []
    for _ in range(STEPS):
        actions, has_choice = step.masks.argmax(1), step.masks.sum(1, np.uint8) > 1
        own = has_choice & learns[rows, step.to_move]
        if len(games := rows[has_choice & ~own]):
            views = batch.views(games)
            if isinstance(rival, Network):
                found = options(views)
                picks = best_rows(found, rival.outputs(found.features)[:, 0])
                actions[games] = found.actions[picks]
            elif rival:
                actions[games] = [rival(view).index for view in views]

        games, movers = rows[own], step.to_move[own]
        found = options(batch.views(games))
        outputs = network.outputs(found.features)
        noise = np.where(rng.random(len(games)) < SLIPS, 100 * NOISE, NOISE)[found.views]
        tried = best_rows(found, outputs[:, 0] + noise * rng.gumbel(size=len(noise)))
        best = best_rows(found, outputs[:, 0])
        actions[games] = found.actions[tried]
        step = batch.step(actions)
        scores = step.rewards[step.done] + 1 - 1 / seats
        features.append(found.features[tried])
        results.append(scores[learns[step.done]])
        steps.append((games, movers, outputs[tried], outputs[best], step.done, scores))

    # Going backwards, `ahead` holds what each seat could expect when it next had a choice.
    ahead, targets = np.full((ROWS, seats, 2), np.nan, np.float32), []
    for games, movers, tried, best, done, scores in reversed(steps):
        ahead[done] = scores[:, :, None]
        targets.append(target := ahead[games, movers])
        ahead[games, movers] = chances(best) + TRACE * np.nan_to_num(target - chances(tried))
    wanted = np.concatenate(targets[::-1]).clip(0, 1)
    if rival is not None:
        wanted[:, 1] = np.nan
    ended = sum(len(scores) for *_, scores in steps)
    return Round(np.concatenate(features), wanted, ended, float(np.concatenate(results).mean()))
