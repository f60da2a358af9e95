"""Moves a network's weights toward the targets of a round, with JAX and Optax."""

from functools import partial
from typing import Any

import jax
import numpy as np
import optax
from numpy.typing import NDArray
from scipy.sparse import csr_array

from durak_client.training import Network, options

BATCH = 2048
WAITING = 300_000  # This many moves wait to be learned from, so that a batch mixes many rounds.
_ADAM = optax.chain(optax.scale_by_adam(), optax.add_decayed_weights(0.01))


class Learner:
    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        spreads = 0.03, 0.08, 0.1
        weights = [
            jax.numpy.asarray(self._rng.normal(0, spread, shape), np.float32)
            for spread, shape in zip(spreads, Network.SHAPES, strict=True)
        ]
        self.state: Any = weights, _ADAM.init(weights)
        self._features = options([]).features
        self._targets = np.empty((0, 2), np.float32)

    def network(self) -> Network:
        return Network([np.asarray(layer) for layer in _rounded(self.state[0])])

    def learn(
        self, features: NDArray[np.uint16], targets: NDArray[np.float32], rate: float
    ) -> None:
        """Learns from as many waiting moves as are given, which then wait in their places."""
        if len(self._features) < WAITING:
            self._features = np.concatenate([self._features, features])
            self._targets = np.concatenate([self._targets, targets])
            return
        places = self._rng.choice(len(self._features), len(features), replace=False)
        # JAX compiles anew for each size, so the moves are cut or repeated to whole batches.
        for batch in np.resize(places, (round(len(places) / BATCH), BATCH)):
            self._step(self._features[batch], self._targets[batch], rate)
        self._features[places], self._targets[places] = features, targets

    def _step(
        self, features: NDArray[np.uint16], targets: NDArray[np.float32], rate: float
    ) -> None:
        # The first layer only adds up a few rows, which SciPy does ten times as fast as JAX.
        used = features > 0
        columns, ends = features[used], np.append(0, used.sum(1).cumsum())
        first, *others = self.state[0]
        inputs = csr_array((np.ones(len(columns), np.float32), columns, ends), (BATCH, len(first)))
        of_sums, of_others = _gradients(inputs @ np.asarray(first), others, targets)
        self.state = _update(self.state, [inputs.T @ np.asarray(of_sums), *of_others], rate)


@jax.jit
@partial(jax.grad, argnums=(0, 1))
def _gradients(sums: jax.Array, layers: list[jax.Array], targets: jax.Array) -> jax.Array:
    """Works out the loss. The decorator makes the function return its gradients instead."""
    for weights in layers:
        sums = jax.nn.leaky_relu(sums, 1 / 16) @ weights.T
    losses = optax.sigmoid_binary_cross_entropy(sums, jax.numpy.nan_to_num(targets))
    return jax.numpy.where(jax.numpy.isnan(targets), 0, losses).mean()


@jax.jit
def _update(state: Any, gradients: list[Any], rate: float) -> Any:
    weights, moments = state
    changes, moments = _ADAM.update(gradients, moments, weights)
    return jax.tree.map(lambda old, change: old - rate * change, weights, changes), moments


@jax.jit
def _rounded(weights: list[jax.Array]) -> list[jax.Array]:
    return [(layer * Network.ONE).round().astype(np.int16) for layer in weights]
