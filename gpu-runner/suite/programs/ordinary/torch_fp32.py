"""Trains an autoencoder in FP32, with PyTorch's default of no TF32."""

import sys

import torch
from stopwatch import timed
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, HIDDEN, BATCH, STEPS = 1024, 4096, 16_384, 12


def main() -> None:
    torch.set_float32_matmul_precision("high" if FIXED else "highest")
    with torch.device("cuda"):
        blocks = [
            nn.Sequential(nn.Linear(WIDTH, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, WIDTH))
            for _ in range(2)
        ]
        model, inputs = nn.Sequential(*blocks), torch.randn(BATCH, WIDTH)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    for _ in timed(range(STEPS), torch.cuda.synchronize):
        nn.functional.mse_loss(model(inputs), inputs).backward()
        optimizer.step()
        optimizer.zero_grad()


if __name__ == "__main__":
    main()
