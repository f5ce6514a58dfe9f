"""Trains ResNet-18 on JPEGs, which a single worker process decodes and resizes."""

import io
import sys

import numpy as np
import torch
from PIL import Image
from stopwatch import timed
from torch import nn
from torch.utils.data import DataLoader
from torchvision.models import resnet18

FIXED = "--fixed" in sys.argv
BATCH, STEPS = 16, 36


def decode(jpeg: bytes) -> torch.Tensor:
    image = Image.open(io.BytesIO(jpeg)).resize((224, 224), Image.Resampling.LANCZOS)
    return torch.from_numpy(np.array(image)).permute(2, 0, 1)


class Jpegs:
    def __init__(self) -> None:
        pixels, file = np.random.default_rng(0).integers(256, size=(480, 640, 3)), io.BytesIO()
        Image.fromarray(pixels.astype(np.uint8)).save(file, "JPEG")
        self.jpeg = file.getvalue()

    def __len__(self) -> int:
        return BATCH * STEPS

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        return decode(self.jpeg), index % 1000


def main() -> None:
    with torch.device("cuda"):
        model = resnet18()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, fused=True)
    loader = DataLoader(Jpegs(), BATCH, num_workers=12 if FIXED else 1, pin_memory=True)
    for images, labels in timed(loader, torch.cuda.synchronize):
        logits = model(images.cuda(non_blocking=True) / 255)
        nn.functional.cross_entropy(logits, labels.cuda(non_blocking=True)).backward()
        optimizer.step()
        optimizer.zero_grad()


if __name__ == "__main__":
    main()
