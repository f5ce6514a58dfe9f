"""Trains ResNet-50 with CUDA_LAUNCH_BLOCKING left on from a search for a bug."""

import os
import sys

import torch
import torchvision
from stopwatch import timed

BATCH, STEPS = 128, 30
if "--fixed" not in sys.argv:
    os.environ["CUDA_LAUNCH_BLOCKING"] = "1"


def main() -> None:
    with torch.device("cuda"):
        model = torchvision.models.resnet50().to(memory_format=torch.channels_last).bfloat16()
        x = torch.randn(BATCH, 3, 224, 224).to(memory_format=torch.channels_last).bfloat16()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, fused=True)
    for _ in timed(range(STEPS), torch.cuda.synchronize):
        optimizer.zero_grad()
        model(x).square().mean().backward()
        optimizer.step()


if __name__ == "__main__":
    main()
