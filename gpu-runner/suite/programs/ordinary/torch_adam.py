"""Trains a wide network on small batches, with AdamW as PyTorch makes it by default."""

import sys

import torch
from stopwatch import timed
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, DEPTH, BATCH, STEPS = 8192, 8, 512, 16


def main() -> None:
    torch.set_float32_matmul_precision("high")
    with torch.device("cuda"):
        blocks = [nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU()) for _ in range(DEPTH)]
        model, inputs = nn.Sequential(*blocks), torch.randn(BATCH, WIDTH)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=FIXED or None)
    for _ in timed(range(STEPS), torch.cuda.synchronize):
        nn.functional.mse_loss(model(inputs), inputs).backward()
        optimizer.step()
        optimizer.zero_grad()


if __name__ == "__main__":
    main()
