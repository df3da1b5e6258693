"""The network and its training. This module alone imports JAX.

Inputs are (case, lead, channel), outputs (case, lead), and the weights are one flat vector.
"""

from dataclasses import dataclass
from functools import partial
from math import ceil, prod, sqrt
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from trueplume.engine.schema.progress import Progress

BATCH = 64
PREDICTED_AT_A_TIME = 256
WIDTH = 3  # of a filter, in leads
LAST_FILTERS = 8  # few, because the dense layer grows with them and with the square of the leads
STEPS_BETWEEN_CHECKS = (10, 50)  # one pass over the cases, within these bounds
PATIENCE = 6  # checks without a gain
OPTIMISER = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(3e-3, weight_decay=1.0))


class Examples(NamedTuple):
    inputs: np.ndarray
    targets: np.ndarray
    importance: np.ndarray  # each target's weight in the loss, and 0 where it is missing

    def only(self, cases: np.ndarray) -> "Examples":
        return Examples(*(table[cases] for table in self))


@dataclass(frozen=True)
class Network:
    """Convolutions along the leads without pooling, then a dense layer to a value for each lead."""

    leads: int
    channels: int
    layers: int
    filters: int

    @classmethod
    def holding(cls, leads: int, channels: int, layers: int, filters: int) -> "Network":
        """JAX compiles anew for each shape, so sizes come in eights."""
        return cls(8 * ceil(leads / 8), 8 * ceil(channels / 8), layers, filters)

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """The convolutions, the shortcut and the dense layer. A last row holds the bias."""
        depths = [self.channels, *[self.filters] * (self.layers - 1), LAST_FILTERS]
        convolutions = [(WIDTH * depths[n] + 1, depths[n + 1]) for n in range(self.layers)]
        shortcut = (self.channels + LAST_FILTERS + 1, 1)
        return [*convolutions, shortcut, (self.leads * LAST_FILTERS + 1, self.leads)]

    @property
    def size(self) -> int:
        return sum(map(prod, self.shapes))

    def untrained(self, rng: np.random.Generator) -> np.ndarray:
        """Weights whose output is zero, so that training starts from no correction."""
        drawn = [rng.normal(0, sqrt(1 / shape[0]), prod(shape)) for shape in self.shapes[:-2]]
        weights = np.concatenate(drawn, dtype=np.float32)
        return np.pad(weights, (0, self.size - len(weights)))

    def predict(self, weights: Any, inputs: np.ndarray) -> np.ndarray:
        count, leads, _ = inputs.shape
        outputs = np.empty((count, leads), np.float32)
        for start in range(0, count, PREDICTED_AT_A_TIME):
            rows = slice(start, start + PREDICTED_AT_A_TIME)
            found = _output(self, weights, self._padded(inputs[rows], PREDICTED_AT_A_TIME))
            outputs[rows] = np.asarray(found)[: count - start, :leads]
        return outputs

    def train(
        self,
        weights: np.ndarray,
        training: Examples,
        held_out: Examples,
        steps: int,
        rng: np.random.Generator,
        progress: Progress,
    ) -> tuple[np.ndarray, int]:
        """The weights that do best on the held-out cases, and after how many steps they came."""

        def held_out_loss(candidate: Any) -> float:
            errors = self.predict(candidate, held_out.inputs) - held_out.targets
            return float(np.sum(held_out.importance * errors**2, dtype=np.float64))

        count = len(training.inputs)
        interval = int(np.clip(count // BATCH, *STEPS_BETWEEN_CHECKS))
        order = np.concatenate([rng.permutation(count) for _ in range(ceil(steps * BATCH / count))])
        state = (weights, weights, OPTIMISER.init(weights))
        best, best_step, least = weights, 0, held_out_loss(weights)
        for step in range(1, steps + 1):
            batch = training.only(order[(step - 1) * BATCH : step * BATCH])
            state = _step(self, state, step, Examples(*(self._padded(t, BATCH) for t in batch)))
            if step % interval and step < steps:
                continue
            progress(step / steps)
            if (loss := held_out_loss(state[1])) < least:
                best, best_step, least = np.asarray(state[1]), step, loss
            elif step - best_step >= PATIENCE * interval:
                break
        return best, best_step

    def _padded(self, table: np.ndarray, cases: int) -> np.ndarray:
        padded = np.zeros((cases, self.leads, self.channels)[: table.ndim], np.float32)
        padded[tuple(map(slice, table.shape))] = table
        return padded


@partial(jax.jit, static_argnums=0)
def _output(network: Network, weights: jax.Array, inputs: jax.Array) -> jax.Array:
    pieces = jnp.split(weights, np.cumsum([prod(shape) for shape in network.shapes[:-1]]))
    *convolutions, shortcut, dense = map(jnp.reshape, pieces, network.shapes)
    maps = inputs
    for layer, matrix in enumerate(convolutions):
        maps = jax.nn.leaky_relu(_affine(_windows(maps, spacing=2**layer), matrix))
    # What holds at every lead is learned once, by the shortcut, and so from far fewer cases.
    shared = _affine(jnp.concatenate([inputs, maps], axis=-1), shortcut)[..., 0]
    return shared + _affine(maps.reshape(len(maps), -1), dense) / sqrt(network.leads)


def _windows(maps: jax.Array, spacing: int) -> jax.Array:
    """Each lead beside its neighbours, so that a convolution is one matrix product."""
    reach, leads = WIDTH // 2 * spacing, maps.shape[1]
    wide = jnp.pad(maps, ((0, 0), (reach, reach), (0, 0)))
    return jnp.concatenate([wide[:, n * spacing :][:, :leads] for n in range(WIDTH)], axis=-1)


def _affine(values: jax.Array, matrix: jax.Array) -> jax.Array:
    return values @ matrix[:-1] + matrix[-1]


@partial(jax.jit, static_argnums=0)
def _step(network: Network, state: tuple, step: int, batch: Examples) -> tuple:
    """Move the weights, and their running average, which is steadier and is what gets used."""

    def loss(weights: jax.Array) -> jax.Array:
        errors = _output(network, weights, batch.inputs) - batch.targets
        return jnp.sum(batch.importance * errors**2) / jnp.sum(batch.importance)

    weights, average, moments = state
    change, moments = OPTIMISER.update(jax.grad(loss)(weights), moments, weights)
    weights = optax.apply_updates(weights, change)
    return weights, optax.incremental_update(weights, average, 5 / (step + 4)), moments
