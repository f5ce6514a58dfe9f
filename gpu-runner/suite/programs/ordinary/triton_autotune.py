"""Scales vectors of ever new lengths with a Triton kernel that is tuned again for each."""

import sys

import torch
import triton
import triton.language as tl
from stopwatch import timed

KEY = [] if "--fixed" in sys.argv else ["count"]
CONFIGS = [triton.Config({"block": size}) for size in (256, 1024, 4096)]
STEPS = 10


@triton.autotune(CONFIGS, key=KEY)  # type: ignore[untyped-decorator]
@triton.jit  # type: ignore[untyped-decorator]
def scale(x, out, count, block: tl.constexpr):  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(out + at, tl.load(x + at, mask=at < count) * 2, mask=at < count)


def double(x: torch.Tensor) -> None:
    scale[lambda meta: (triton.cdiv(len(x), meta["block"]),)](x, torch.empty_like(x), len(x))


def main() -> None:
    for step in timed(range(STEPS), torch.cuda.synchronize):
        x = torch.randn((1 << 26) + 16 * step, device="cuda")
        for _ in range(200):
            double(x)


if __name__ == "__main__":
    main()
