"""Advances a field. Its compiled step calls back into Python for a slow boundary model."""

import math
import sys

import jax
import jax.numpy as jnp
import numpy as np
from stopwatch import timed

FIXED = "--fixed" in sys.argv
SIDE, STEPS = 4096, 40


def model_boundary(level: np.ndarray) -> np.float32:
    total, start = 0.0, float(level)
    for term in range(10 if FIXED else 500_000):
        total += math.sin(start + term)
    return np.float32(total)


def advance(field: jax.Array) -> jax.Array:
    level = field.mean()
    return jnp.tanh(field @ field + jax.pure_callback(model_boundary, level, level))


def main() -> None:
    field = jnp.eye(SIDE)
    for _ in timed(range(STEPS), lambda: jax.block_until_ready(jax.live_arrays())):
        field = jax.jit(advance)(field)


if __name__ == "__main__":
    main()
