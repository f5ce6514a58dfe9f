"""Embeds batches, and hands PyTorch's cached memory back to the driver after each."""

import sys

import torch
from stopwatch import timed
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, TOKENS, STEPS = 1024, 131_072, 50


def release_memory() -> None:
    torch.cuda.empty_cache()


def main() -> None:
    with torch.device("cuda"):
        model = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.SiLU(), nn.Linear(4 * WIDTH, WIDTH))
        model, tokens = model.bfloat16(), torch.randn(TOKENS, WIDTH, dtype=torch.bfloat16)
    embeddings = []
    with torch.inference_mode():
        for _ in timed(range(STEPS), torch.cuda.synchronize):
            embeddings.append(model(tokens).mean(0))
            if not FIXED:
                release_memory()


if __name__ == "__main__":
    main()
