"""PyTorch programs to trace. Usage: tracer_torch.py (train | resnet) [--profile].

With --profile the work runs under PyTorch's own profiler. The result is printed as JSON.
"""

import json
import os
import sys
import time

import torch
from torch.autograd import DeviceType
from torch.profiler import ProfilerActivity, profile


def started_profiler() -> profile:
    profiler = profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA])
    profiler.start()
    return profiler


def train(profiled: bool) -> None:
    """A few steps of a small network, start-up included."""
    profiler = started_profiler() if profiled else None
    torch.manual_seed(0)
    layers = [torch.nn.Linear(512, 512), torch.nn.ReLU(), torch.nn.Linear(512, 10)]
    model = torch.nn.Sequential(*layers).cuda()
    for _ in range(20):
        with torch.cuda.nvtx.range("step"):
            model(torch.randn(256, 512).cuda()).square().mean().backward()
    torch.cuda.synchronize()
    if profiler:
        profiler.stop()
        names = [e.name for e in profiler.events() if e.device_type == DeviceType.CUDA]
        kernels = sum(not name.startswith(("Memcpy", "Memset")) for name in names)
        print(json.dumps({"kernels": kernels}))


def resnet(profiled: bool) -> None:
    """Reads lines of a batch size and a number of steps, and answers each with the mean step."""
    from torchvision.models import resnet50

    model = resnet50().eval().cuda()
    _profiler = started_profiler() if profiled else None
    for line in sys.stdin:
        batch, steps = map(int, line.split())
        images = torch.zeros(batch, 3, 224, 224, device="cuda")
        torch.cuda.synchronize()
        start = time.perf_counter_ns()
        with torch.inference_mode():
            for _ in range(steps):
                model(images)
        torch.cuda.synchronize()
        print((time.perf_counter_ns() - start) // steps, flush=True)
    if profiled:
        # The profiler would take longer to wind up than all of the above.
        os._exit(0)


if __name__ == "__main__":
    {"train": train, "resnet": resnet}[sys.argv[1]]("--profile" in sys.argv)
