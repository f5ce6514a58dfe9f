"""Trains an attention layer in BF16, with attention written out as in a textbook."""

import sys

import torch
from stopwatch import timed
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, HEADS, LENGTH, BATCH, STEPS = 1024, 16, 2048, 16, 14


def attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    if FIXED:
        return nn.functional.scaled_dot_product_attention(query, key, value)
    scores = query @ key.transpose(-2, -1) / query.shape[-1] ** 0.5
    return scores.softmax(-1) @ value


def main() -> None:
    with torch.device("cuda"):
        layers = nn.ModuleList([nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)]).bfloat16()
        tokens = torch.randn(BATCH, LENGTH, WIDTH, dtype=torch.bfloat16)
    optimizer = torch.optim.AdamW(layers.parameters(), lr=1e-4, fused=True)
    for _ in timed(range(STEPS), torch.cuda.synchronize):
        heads = layers[0](tokens).view(BATCH, LENGTH, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        mixed = attend(*heads).transpose(1, 2).flatten(2)
        nn.functional.mse_loss(layers[1](mixed), tokens).backward()
        optimizer.step()
        optimizer.zero_grad()


if __name__ == "__main__":
    main()
