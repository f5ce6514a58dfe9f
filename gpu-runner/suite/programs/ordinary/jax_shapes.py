"""Embeds batches of sequences. Each batch has another length, so each is compiled anew."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from stopwatch import timed

FIXED = "--fixed" in sys.argv
VOCABULARY, WIDTH, BATCH, LONGEST, BATCHES = 8192, 512, 256, 512, 10


def pool(table: jax.Array, tokens: jax.Array) -> jax.Array:
    vectors = jnp.tanh(table[tokens]) * (tokens > 0)[..., None]
    return vectors.sum(axis=1) / (tokens > 0).sum(axis=1, keepdims=True)


compiled_pool = jax.jit(pool)


def embed_batch(table: jax.Array, tokens: jax.Array) -> jax.Array:
    if FIXED:
        tokens = np.pad(tokens, [(0, 0), (0, LONGEST - tokens.shape[1])])
    return compiled_pool(table, tokens)


def main() -> None:
    rng = np.random.default_rng(0)
    table = jax.device_put(rng.standard_normal((VOCABULARY, WIDTH), dtype=np.float32))
    lengths = rng.choice(np.arange(LONGEST // 2, LONGEST), BATCHES, replace=False)
    batches = [rng.integers(1, VOCABULARY, (BATCH, length), dtype=np.int32) for length in lengths]
    embeddings = [np.asarray(embed_batch(table, tokens)) for tokens in timed(batches)]
    print(f"mean {np.mean(embeddings):.4f}")


if __name__ == "__main__":
    main()
