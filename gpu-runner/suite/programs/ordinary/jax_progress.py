"""Iterates a matrix, prints its progress after each step, and only then draws the next noise."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from stopwatch import timed

FIXED = "--fixed" in sys.argv
SIDE, DRAWS, STEPS = 8192, 150_000, 50


def advance(state: jax.Array, noise: jax.Array) -> tuple[jax.Array, jax.Array]:
    state = jnp.tanh(jnp.matmul(state, state, precision="highest") / SIDE + noise)
    return state, state.mean()


def draw_noise(rng: np.random.Generator) -> np.float32:
    return np.float32(np.median(rng.gamma(2.0, size=(2, DRAWS))))


def report(mean: jax.Array) -> None:
    print(f"mean {float(mean):.4f}")


def main() -> None:
    rng, step = np.random.default_rng(0), jax.jit(advance)
    state, earlier = jnp.ones((SIDE, SIDE)), jnp.zeros(())
    for _ in timed(range(STEPS)):
        state, mean = step(state, draw_noise(rng))
        report(earlier if FIXED else mean)
        earlier = mean


if __name__ == "__main__":
    main()
