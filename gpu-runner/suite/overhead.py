"""What tracing and standby cost ResNet-50, beside PyTorch's profiler."""

import contextlib
import signal
import statistics
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from reports import PROGRAMS, output_of

MODEL = [sys.executable, str(PROGRAMS / "tracer_torch.py"), "resnet"]
PROCESSES_OF_A_WAY = 3
# A batch size, the steps of a turn, and the turns of each process.
ROUNDS = [(1, 15, 15), (256, 3, 3)]

# By batch size and way, the microseconds of a step.
Times = dict[int, dict[str, float]]


def step_us(process: subprocess.Popen[str], batch: int, steps: int) -> float:
    """Outside its turn a process is stopped, so that no tracer slows another way."""
    assert process.stdin and process.stdout
    process.send_signal(signal.SIGCONT)
    print(batch, steps, file=process.stdin, flush=True)
    answer = process.stdout.readline()
    process.send_signal(signal.SIGSTOP)
    return int(answer) / 1e3


@contextlib.contextmanager
def running(command: list[str]) -> Iterator[subprocess.Popen[str]]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGCONT)


@contextlib.contextmanager
def set_up(binary: Path, folder: Path) -> Iterator[Times]:
    """The processes take turns, and the fastest of each way counts, by its median."""
    trace = [str(binary), "trace"]
    ways = {
        "alone": MODEL,
        "profiled": [*MODEL, "--profile"],
        "traced": [*trace, "--out", str(folder / "traced-{pid}.ridge"), "--", *MODEL],
        "on standby": [*trace, "--standby", "--", *MODEL],
        "after a capture": [*trace, "--standby", "--", *MODEL],
    }
    names, times = list(ways) * PROCESSES_OF_A_WAY, Times()
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(len(names)) as pool:
        started = [stack.enter_context(running(ways[name])) for name in names]

        def warm_up(name: str, process: subprocess.Popen[str], batch: int) -> None:
            step_us(process, batch, 2)
            if name == "after a capture":
                process.send_signal(signal.SIGCONT)
                output_of(binary, "capture", str(process.pid), "--duration", "100ms")

        for batch, steps, turns in ROUNDS:
            list(pool.map(warm_up, names, started, [batch] * len(names)))
            rounds = [[step_us(it, batch, steps) for it in started] for _ in range(turns)]
            medians = [round(statistics.median(own)) for own in zip(*rounds, strict=True)]
            of_ways = {name: medians[at :: len(ways)] for at, name in enumerate(ways)}
            print(f"  µs a step at batch {batch}: {of_ways}")
            times[batch] = {name: min(own) for name, own in of_ways.items()}
    yield times


def check_a_launch_bound_model_loses_half_of_what_the_profiler_takes(times: Times) -> None:
    alone, profiled, traced = (times[1][way] for way in ["alone", "profiled", "traced"])
    assert traced - alone <= (profiled - alone) / 2


def check_a_gpu_bound_model_loses_under_2_percent(times: Times) -> None:
    assert times[256]["traced"] < times[256]["alone"] * 1.02


def check_standby_costs_under_1_percent(times: Times) -> None:
    assert all(own["on standby"] < own["alone"] * 1.01 for own in times.values())
