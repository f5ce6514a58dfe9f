"""Trains a classifier, and scores every batch with scikit-learn."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from sklearn.metrics import roc_auc_score

FIXED = "--fixed" in sys.argv
FEATURES, HIDDEN, BATCH, STEPS = 256, 2048, 131_072, 30

Weights = list[jax.Array]


def loss_of(weights: Weights, x: jax.Array, y: jax.Array) -> tuple[jax.Array, jax.Array]:
    logits = jax.nn.relu(x @ weights[0]) @ weights[1]
    return jnp.mean(jax.nn.softplus(logits) - y * logits), logits


def update(weights: Weights, x: jax.Array, y: jax.Array) -> tuple[Weights, jax.Array]:
    gradients, logits = jax.grad(loss_of, has_aux=True)(weights, x, y)
    return [w - 0.1 * g for w, g in zip(weights, gradients, strict=True)], logits


def score(labels: jax.Array, logits: jax.Array) -> float:
    return float(roc_auc_score(np.asarray(labels), np.asarray(logits)))


def main() -> None:
    rng = np.random.default_rng(0)
    features = rng.standard_normal((BATCH, FEATURES), dtype=np.float32)
    x, y = jax.device_put((features, (features[:, 0] > 0).astype(np.float32)))
    shapes = [(FEATURES, HIDDEN), (HIDDEN,)]
    weights = jax.device_put([rng.standard_normal(s, dtype=np.float32) / 32 for s in shapes])
    step, scores = jax.jit(update), []
    for number in range(1, STEPS + 1):
        weights, logits = step(weights, x, y)
        if not FIXED or number == STEPS:
            scores.append(score(y, logits))
    print(f"area under the curve {scores[-1]:.3f}")


if __name__ == "__main__":
    main()
