"""Trains a deep network with Optax. The gradient is compiled, and the update is not."""

import sys
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

FIXED = "--fixed" in sys.argv
WIDTH, DEPTH, BATCH, STEPS = 512, 24, 4096, 60
OPTIMIZER = optax.adamw(1e-3)


def loss_of(weights: list[jax.Array], x: jax.Array) -> jax.Array:
    for layer in weights:
        x = jnp.tanh(x @ layer)
    return jnp.mean(x**2)


def apply_gradients(weights: Any, state: Any, gradients: Any) -> Any:
    updates, state = OPTIMIZER.update(gradients, state, weights)
    return optax.apply_updates(weights, updates), state


def main() -> None:
    rng = np.random.default_rng(0)
    x = jax.device_put(rng.standard_normal((BATCH, WIDTH), dtype=np.float32))
    weights = jax.device_put(
        list(rng.standard_normal((DEPTH, WIDTH, WIDTH), dtype=np.float32) / 20)
    )
    state, gradient = OPTIMIZER.init(weights), jax.jit(jax.grad(loss_of))
    update = jax.jit(apply_gradients) if FIXED else apply_gradients
    for _ in range(STEPS):
        weights, state = update(weights, state, gradient(weights, x))
    jax.block_until_ready(weights)


if __name__ == "__main__":
    main()
