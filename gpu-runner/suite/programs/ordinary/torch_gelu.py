"""Runs a feed-forward block in BF16, whose activation is written out as a formula."""

import sys

import torch
from stopwatch import timed
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, TOKENS, STEPS = 1024, 65_536, 30


def gelu(x: torch.Tensor) -> torch.Tensor:
    if FIXED:
        return nn.functional.gelu(x, approximate="tanh")
    return 0.5 * x * (1 + torch.tanh(0.7978845608 * (x + 0.044715 * x**3)))


def main() -> None:
    with torch.device("cuda"):
        up, down = nn.Linear(WIDTH, 4 * WIDTH).bfloat16(), nn.Linear(4 * WIDTH, WIDTH).bfloat16()
        tokens = torch.randn(TOKENS, WIDTH, dtype=torch.bfloat16)
    with torch.inference_mode():
        for _ in timed(range(STEPS), torch.cuda.synchronize):
            down(gelu(up(tokens)))


if __name__ == "__main__":
    main()
