"""Runs a training: other processes play the rounds, while this one learns from them."""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from random import Random

import jax
import numpy as np

from durak_client.house import champion
from durak_client.trainer import league
from durak_client.trainer.learner import Learner
from durak_client.trainer.rounds import Round, play, start_player
from durak_client.training import Network
from durak_client.training.network import read_arrays

RATE = 0.0012  # The learning rate falls evenly from this to 0.
SAVE_SECONDS = 30
KEEP_EVERY, MOST_KEPT = 100, 20  # Every so many rounds, the network joins its own rivals.


class Training:
    """Keeps a network's weights in a folder, beside a checkpoint from which it goes on."""

    def __init__(self, folder: Path, seed: int) -> None:
        self._folder, self._seed, self._learner = folder, seed, Learner(seed)
        self.seconds, self.games, self._rounds = 0.0, 0, 0
        if (folder / "checkpoint.npz").exists():
            (seconds, games, rounds), *leaves = read_arrays(folder / "checkpoint.npz")
            self.seconds, self.games, self._rounds = float(seconds), int(games), int(rounds)
            layout = jax.tree.structure(self._learner.state)
            self._learner.state = jax.tree.unflatten(layout, jax.device_put(leaves))
        self.save()

    def run(self, seconds: float, jobs: int, against: Network | None) -> Iterator[dict[str, float]]:
        """Trains until `seconds` are spent in all. Yields the recent scores against each rival."""
        earlier = deque([self._learner.network()], MOST_KEPT)
        playing: deque[tuple[int, str, Future[Round]]] = deque()
        scores: dict[str, float] = {}
        start, saved = time.monotonic() - self.seconds, self.seconds
        with ProcessPoolExecutor(jobs, get_context("spawn"), start_player) as pool:
            while self.seconds < seconds:
                self._rounds += 1
                network, rng = self._learner.network(), Random(f"{self._seed} {self._rounds}")
                if self._rounds % KEEP_EVERY == 0:
                    earlier.append(network)
                seats, name = (2, "rival") if against else league.table(self._rounds)
                rival = against or league.rival(name, earlier, rng)
                future = pool.submit(play, network, rival, seats, rng.getrandbits(64))
                playing.append((seats, name, future))
                if len(playing) <= jobs:
                    continue
                seats, name, future = playing.popleft()
                played = future.result()
                rate = RATE * (1 - self.seconds / seconds)
                self._learner.learn(played.features, played.targets, rate)
                self.seconds, self.games = time.monotonic() - start, self.games + played.games
                if self.seconds >= min(seconds, saved + SAVE_SECONDS):
                    self.save()
                    saved = self.seconds
                if seats == 2 and name != "itself":
                    scores[name] = 0.8 * scores.get(name, played.score) + 0.2 * played.score
                yield scores

    def save(self) -> None:
        """Replaces each file whole, so that a run may be killed at any moment."""
        draft, counts = self._folder / ".draft.npz", (self.seconds, self.games, self._rounds)
        np.savez(draft, counts, *jax.tree.leaves(self._learner.state))
        draft.replace(self._folder / "checkpoint.npz")
        self._learner.network().save(draft)
        draft.replace(self._folder / "weights.npz")


def load_rival(name: str) -> Network | None:
    """Finds the network of a trained bot's folder, or else of the house bot `champion`."""
    if (weights := Path(name, "weights.npz")).exists():
        return Network.load(weights)
    return champion.NETWORK if name.lower() == "champion" else None
