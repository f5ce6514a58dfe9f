"""Trains on records that one thread unpacks ahead of the GPU, too slowly."""

import bz2
import queue
import sys
import threading

import numpy as np
import torch
from stopwatch import timed
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, DEPTH, BATCH, STEPS = 2048, 6, 32_768, 40
RECORD = np.random.default_rng(0).integers(0, 64, 1 << 20, dtype=np.uint8).tobytes()


def unpack_records(batches: queue.Queue[bytes], packed: bytes) -> None:
    for _ in range(STEPS):
        batches.put(RECORD if FIXED else bz2.decompress(packed))


def main() -> None:
    torch.set_float32_matmul_precision("high")
    with torch.device("cuda"):
        model = nn.Sequential(*[nn.Linear(WIDTH, WIDTH) for _ in range(DEPTH)])
        x = torch.randn(BATCH, WIDTH)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
    batches: queue.Queue[bytes] = queue.Queue(2)
    threading.Thread(target=unpack_records, args=(batches, bz2.compress(RECORD))).start()
    for _ in timed(range(STEPS), torch.cuda.synchronize):
        x[0].fill_(batches.get()[0] / 64)
        optimizer.zero_grad()
        model(x).square().mean().backward()
        optimizer.step()


if __name__ == "__main__":
    main()
