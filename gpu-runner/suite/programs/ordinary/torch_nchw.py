"""Denoises images with convolutions in FP16, in PyTorch's default layout."""

import sys

import torch
from stopwatch import timed
from torch import nn

FIXED = "--fixed" in sys.argv
CHANNELS, DEPTH, SIDE, BATCH, STEPS = 64, 8, 256, 32, 24


def main() -> None:
    layout = torch.channels_last if FIXED else torch.contiguous_format
    with torch.device("cuda"):
        layers = [
            nn.Sequential(nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1, bias=False), nn.ReLU(True))
            for _ in range(DEPTH)
        ]
        model = nn.Sequential(*layers).to(torch.float16, memory_format=layout)
        images = torch.randn(BATCH, CHANNELS, SIDE, SIDE).to(torch.float16, memory_format=layout)
    with torch.inference_mode():
        for _ in timed(range(STEPS), torch.cuda.synchronize):
            model(images)


if __name__ == "__main__":
    main()
