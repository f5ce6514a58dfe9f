"""Fine-tunes a network, and collects garbage after each step for fear of running out of memory."""

import gc
import sys

import torch
from stopwatch import timed
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, BATCH, STEPS = 4096, 8192, 12


def free_memory() -> None:
    gc.collect()


def main() -> None:
    with torch.device("cuda"):
        blocks = [nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU()) for _ in range(8)]
        model = nn.Sequential(*blocks).bfloat16()
        inputs = torch.randn(BATCH, WIDTH, dtype=torch.bfloat16)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    for _ in timed(range(STEPS), torch.cuda.synchronize):
        loss = nn.functional.mse_loss(model(inputs), inputs)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if not FIXED:
            free_memory()
    print(f"loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
