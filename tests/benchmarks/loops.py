"""Measures an author's own loops over the rules. Each figure is a median of five runs."""

import statistics
import time
from random import Random

from measure import report

from durak_rules import Position
from durak_rules.deals import deck_for


def playouts():
    """Copies each position once, and plays random moves to the end of the game."""
    rng, steps = Random(1), 0
    starts = [Position(deck_for("loops", number)) for number in range(3000)]
    began = time.perf_counter()
    for start in starts:
        position = start.copy()
        while position.outcome is None:
            moves = position.legal_moves
            position.play(moves[int(rng.random() * len(moves))])
            steps += 1
    return steps / (time.perf_counter() - began)


def tree():
    """Walks the game tree, and copies the position for every move."""

    def nodes(position, depth):
        count = 0
        for move in position.legal_moves:
            child = position.copy()
            child.play(move)
            count += 1 + nodes(child, depth - 1) if depth else 1
        return count

    starts = [Position(deck_for("loops", number)) for number in range(100)]
    began = time.perf_counter()
    steps = sum(nodes(start, 7) for start in starts)
    return steps / (time.perf_counter() - began)


def environment():
    """Times the steps, observations and masks, and not the choice of an action."""
    from durak_client.training.env import DurakEnv

    env, rng, seconds, steps = DurakEnv(), Random(1), 0, 0
    for seed in range(300):
        env.reset(seed=seed)
        seen, _, over, _, _ = env.last()
        while not over:
            action = rng.choice(seen["action_mask"].nonzero()[0])
            began = time.perf_counter()
            env.step(action)
            seen, _, over, _, _ = env.last()
            seconds += time.perf_counter() - began
            steps += 1
    return steps / seconds


def batch(games=4096, rounds=300):
    """Times the same work as `environment`, and the dealing of new games too."""
    import numpy as np

    from durak_client.training.batch import DurakBatch

    env, rng, seconds = DurakBatch(games, seed=1), np.random.default_rng(1), 0
    masks = env.reset().masks
    for _ in range(rounds):
        actions = (masks * (1 + rng.random(masks.shape, np.float32))).argmax(axis=1)
        began = time.perf_counter()
        masks = env.step(actions).masks
        seconds += time.perf_counter() - began
    return games * rounds / seconds


def loops():
    for loop in (playouts, tree, environment, batch):
        report(loop.__name__, statistics.median(loop() for _ in range(5)), "steps/s")
