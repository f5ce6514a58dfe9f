"""Decays its learning rate by making a new function to compile for every step."""

import sys

import jax
import jax.numpy as jnp
from stopwatch import timed

FIXED = "--fixed" in sys.argv
WIDTH, STEPS = 4096, 12


def descend(weights: jax.Array, rate: float) -> jax.Array:
    return weights - rate * jax.grad(lambda own: jnp.tanh(own @ own).mean())(weights)


def train_step(weights: jax.Array, rate: float) -> jax.Array:
    if FIXED:
        return jax.jit(descend)(weights, rate)
    return jax.jit(lambda own: descend(own, rate))(weights)


def main() -> None:
    weights = jnp.eye(WIDTH)
    for step in timed(range(STEPS), lambda: jax.block_until_ready(jax.live_arrays())):
        weights = train_step(weights, 0.9**step)


if __name__ == "__main__":
    main()
