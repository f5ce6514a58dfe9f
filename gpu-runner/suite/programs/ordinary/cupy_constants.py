"""Anneals a lattice. The temperature is written into the kernel's source, anew for each step."""

import random
import sys

import cupy as cp
from stopwatch import timed

FIXED = "--fixed" in sys.argv
CELLS, STEPS = 1 << 26, 14
SOURCE = """
extern "C" __global__ void anneal(float *cells, float temperature) {
    float &cell = cells[blockIdx.x * blockDim.x + threadIdx.x], value = cell;
    for (int k = 0; k < 500; k++) value += 1e-3f * __expf(-value * value / TEMPERATURE);
    cell = value;
}
"""


def anneal(cells: cp.ndarray, temperature: float) -> None:
    source = SOURCE.replace("TEMPERATURE", "temperature" if FIXED else f"{temperature}f")
    cp.RawKernel(source, "anneal")((CELLS // 256,), (256,), (cells, cp.float32(temperature)))


def main() -> None:
    cells, temperature = cp.zeros(CELLS, cp.float32), 1 + random.random()
    for step in timed(range(STEPS), cp.cuda.runtime.deviceSynchronize):
        anneal(cells, temperature * 0.9**step)


if __name__ == "__main__":
    main()
