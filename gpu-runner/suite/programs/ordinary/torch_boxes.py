"""Detects boxes, and suppresses those that overlap with a loop that tests each on the host."""

import sys

import torch
import torchvision
from stopwatch import timed
from torch import nn

FIXED = "--fixed" in sys.argv
WIDTH, BATCH, BOXES, STEPS = 4096, 8192, 200, 40


def suppress(boxes: torch.Tensor, scores: torch.Tensor) -> list[int]:
    overlaps, kept = torchvision.ops.box_iou(boxes, boxes), [0]
    for at in scores.argsort(descending=True).tolist():
        if overlaps[at, kept].max() < 0.5:
            kept.append(at)
    return kept


def main() -> None:
    with torch.device("cuda"):
        model = nn.Sequential(*[nn.Linear(WIDTH, WIDTH) for _ in range(8)]).half()
        x = torch.randn(BATCH, WIDTH).half()
    model.requires_grad_(False)
    for _ in timed(range(STEPS), torch.cuda.synchronize):
        found = model(x)[:BOXES, :5].float().sigmoid()
        boxes, scores = torch.cat([found[:, :2], found[:, :2] + found[:, 2:4]], 1), found[:, 4]
        if FIXED:
            torchvision.ops.nms(boxes, scores, 0.5)
        else:
            suppress(boxes, scores)


if __name__ == "__main__":
    main()
