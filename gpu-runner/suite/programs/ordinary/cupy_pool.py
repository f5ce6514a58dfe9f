"""Filters large signals, and gives the memory pool's blocks back after each."""

import sys

import cupy as cp
from stopwatch import timed

FIXED = "--fixed" in sys.argv
SAMPLES, STEPS = 1 << 28, 150


def clean_up() -> None:
    cp.get_default_memory_pool().free_all_blocks()


def smooth(signal: cp.ndarray) -> cp.ndarray:
    return cp.tanh(signal)


def main() -> None:
    signal = cp.ones(SAMPLES, cp.float32)
    for _ in timed(range(STEPS), cp.cuda.runtime.deviceSynchronize):
        signal = smooth(signal)
        if not FIXED:
            clean_up()


if __name__ == "__main__":
    main()
