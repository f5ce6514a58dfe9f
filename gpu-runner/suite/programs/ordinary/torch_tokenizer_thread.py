"""Trains while a thread tokenizes the next shard in pure Python, and so holds the GIL."""

import multiprocessing
import sys
import threading

import torch
from stopwatch import timed
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, BATCH, STEPS = 4096, 8192, 25
SHARD = "the quick brown fox jumps over the lazy dog " * 2000


def tokenize_shards() -> None:
    vocabulary: dict[str, int] = {}
    while True:
        tokens = []
        for position in range(len(SHARD) - 2):
            piece = SHARD[position : position + 3]
            tokens.append(vocabulary.setdefault(piece, len(vocabulary)))


def train_step(model: nn.Module, optimizer: torch.optim.Optimizer, x: torch.Tensor) -> torch.Tensor:
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(x), x)
    loss.backward()
    optimizer.step()
    return loss


def main() -> None:
    torch.set_float32_matmul_precision("high")
    with torch.device("cuda"):
        model = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        inputs = torch.randn(BATCH, WIDTH)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    loss = train_step(model, optimizer, inputs)
    if FIXED:
        multiprocessing.get_context("fork").Process(target=tokenize_shards, daemon=True).start()
    else:
        threading.Thread(target=tokenize_shards, daemon=True).start()
    for _ in timed(range(STEPS), torch.cuda.synchronize):
        loss = train_step(model, optimizer, inputs)
    print(f"loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
