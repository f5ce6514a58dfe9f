"""Trains a network, and draws its curve of losses again every five steps."""

import io
import sys

import torch
from matplotlib.figure import Figure
from stopwatch import timed
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, DEPTH, BATCH, STEPS = 2048, 6, 32_768, 62


def draw_curve(count: int) -> None:
    figure = Figure(figsize=(12, 8))
    for axes in figure.subplots(2, 2).flat:
        axes.plot(range(count))
    figure.savefig(io.BytesIO())


def main() -> None:
    torch.set_float32_matmul_precision("high")
    with torch.device("cuda"):
        model = nn.Sequential(*[nn.Linear(WIDTH, WIDTH) for _ in range(DEPTH)])
        x = torch.randn(BATCH, WIDTH)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
    for step in timed(range(1, STEPS + 1), torch.cuda.synchronize):
        optimizer.zero_grad()
        model(x).square().mean().backward()
        optimizer.step()
        if not FIXED and step % 5 == 0:
            draw_curve(step)


if __name__ == "__main__":
    main()
