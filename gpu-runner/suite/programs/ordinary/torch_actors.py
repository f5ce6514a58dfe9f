"""Learns from games that two other processes play, and send through a queue."""

import multiprocessing
import random
import sys
from collections.abc import Callable

import torch
from stopwatch import timed
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, DEPTH, BATCH, STEPS = 2048, 6, 32_768, 30


def play_games(send: Callable[[float], None]) -> None:
    for _ in range(STEPS // 2):
        score = 0.0
        for _ in range(1000 if FIXED else 2_000_000):
            score = 0.99 * score + random.random()
        send(score)


def main() -> None:
    games: multiprocessing.Queue[float] = multiprocessing.Queue(2)
    actors = [multiprocessing.Process(target=play_games, args=(games.put,)) for _ in range(2)]
    for actor in actors:
        actor.start()
    torch.set_float32_matmul_precision("high")
    with torch.device("cuda"):
        model = nn.Sequential(*[nn.Linear(WIDTH, WIDTH) for _ in range(DEPTH)])
        x = torch.randn(BATCH, WIDTH)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
    for _ in timed(range(STEPS), torch.cuda.synchronize):
        x[0].fill_(games.get() / 50)
        optimizer.zero_grad()
        model(x).square().mean().backward()
        optimizer.step()


if __name__ == "__main__":
    main()
