"""Trains a language model's head in BF16, over a vocabulary of an odd size."""

import sys

import torch
from stopwatch import timed
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, TOKENS, STEPS = 1024, 16_384, 10
VOCABULARY = 50_304 if FIXED else 50_257


def main() -> None:
    with torch.device("cuda"):
        model = nn.Sequential(
            nn.Embedding(VOCABULARY, WIDTH), nn.Linear(WIDTH, VOCABULARY, bias=False)
        ).bfloat16()
        tokens = torch.randint(50_257, (TOKENS,))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    for _ in timed(range(STEPS), torch.cuda.synchronize):
        nn.functional.cross_entropy(model(tokens), tokens.roll(1)).backward()
        optimizer.step()
        optimizer.zero_grad()


if __name__ == "__main__":
    main()
