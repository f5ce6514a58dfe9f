"""Solves Laplace's equation by Jacobi's method, and asks after every sweep if it has converged."""

import sys

import cupy as cp
from stopwatch import timed

FIXED = "--fixed" in sys.argv
SIDE, MOST_SWEEPS = 4096, 6000
SWEEP = """
extern "C" __global__ void sweep(const float *old, float *next, int *changed, int side) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x == 0 || y == 0 || x >= side - 1 || y >= side - 1) return;
    int at = y * side + x;
    float above = y == 1 ? 100.0f : old[at - side];
    next[at] = 0.25f * (old[at - 1] + old[at + 1] + above + old[at + side]);
    if (fabsf(next[at] - old[at]) > 1e-4f) *changed = 1;
}
"""


def has_converged(changed: cp.ndarray) -> bool:
    return not changed.item()


def main() -> None:
    sweep = cp.RawKernel(SWEEP, "sweep")
    old, new = cp.zeros((SIDE, SIDE), cp.float32), cp.zeros((SIDE, SIDE), cp.float32)
    changed = cp.zeros(1, cp.int32)
    for number in timed(range(1, MOST_SWEEPS + 1), cp.cuda.runtime.deviceSynchronize):
        changed.fill(0)
        sweep((SIDE // 32, SIDE // 8), (32, 8), (old, new, changed, cp.int32(SIDE)))
        old, new = new, old
        if number % (200 if FIXED else 1) == 0 and has_converged(changed):
            break
    print(f"{number} sweeps")


if __name__ == "__main__":
    main()
