"""Moves a wave across a grid, with one array operation for each term of the formula."""

import sys

import cupy as cp
from stopwatch import timed

FIXED = "--fixed" in sys.argv
SIDE, STEPS = 8192, 60


def kick(height: cp.ndarray, speed: cp.ndarray) -> cp.ndarray:
    return 0.999 * speed - 0.01 * cp.sin(height) + 0.001 * height * height


def main() -> None:
    force = cp.fuse(kick) if FIXED else kick
    height, speed = cp.full((SIDE, SIDE), 0.5, cp.float32), cp.zeros((SIDE, SIDE), cp.float32)
    for _ in timed(range(STEPS), cp.cuda.runtime.deviceSynchronize):
        speed = force(height, speed)
        height += speed


if __name__ == "__main__":
    main()
