"""Trains an image classifier. The images are augmented in the training process, with no workers."""

import sys

import numpy as np
import numpy.typing as npt
import torch
from stopwatch import timed
from torch import nn
from torch.utils.data import DataLoader

FIXED = "--fixed" in sys.argv
SIDE, BATCH, STEPS = 128, 32, 60


def augment(image: npt.NDArray[np.float32], rng: np.random.Generator) -> npt.NDArray[np.float32]:
    if rng.random() < 0.5:
        image = image[:, :, ::-1]
    noisy = image ** rng.uniform(0.8, 1.2) + rng.normal(0, 0.05, image.shape)
    return noisy.clip(0, 1).astype(np.float32)


class Photos:
    def __init__(self) -> None:
        self.images = np.random.default_rng(0).random((64, 3, SIDE, SIDE), dtype=np.float32)

    def __len__(self) -> int:
        return BATCH * STEPS

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        image = augment(self.images[index % 64], np.random.default_rng(index))
        return torch.from_numpy(image), index % 10


def main() -> None:
    with torch.device("cuda"):
        model = nn.Sequential(
            nn.Flatten(), nn.Linear(3 * SIDE * SIDE, 8192), nn.ReLU(), nn.Linear(8192, 10)
        )
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
    loader = DataLoader(Photos(), batch_size=BATCH, num_workers=8 if FIXED else 0, pin_memory=True)
    for images, labels in timed(loader, torch.cuda.synchronize):
        logits = model(images.cuda(non_blocking=True))
        loss = nn.functional.cross_entropy(logits, labels.cuda(non_blocking=True))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
