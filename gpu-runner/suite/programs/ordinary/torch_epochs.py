"""Trains in short epochs, and starts the data loader's workers anew for each."""

import sys

import torch
from stopwatch import timed
from torch import nn
from torch.utils.data import DataLoader

FIXED = "--fixed" in sys.argv
WIDTH, DEPTH, BATCH, EPOCHS = 2048, 6, 32_768, 12


def main() -> None:
    loader = DataLoader(range(4), num_workers=4, persistent_workers=FIXED)
    torch.set_float32_matmul_precision("high")
    with torch.device("cuda"):
        model = nn.Sequential(*[nn.Linear(WIDTH, WIDTH) for _ in range(DEPTH)])
        x = torch.randn(BATCH, WIDTH)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
    for _ in timed(range(EPOCHS), torch.cuda.synchronize):
        for number in loader:
            optimizer.zero_grad()
            model(x + int(number)).square().mean().backward()
            optimizer.step()


if __name__ == "__main__":
    main()
