"""Times a program's loop, so that the program can be compared with its twin with no tracer."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Step = TypeVar("Step")
WARM_UP_STEPS = 2


def timed(steps: Iterable[Step], wait: Callable[[], object] = lambda: None) -> Iterator[Step]:
    """Gives the steps, and prints their mean time. `wait` returns when the GPU is idle."""
    start, count = 0, 0
    for count, step in enumerate(steps, 1 - WARM_UP_STEPS):
        yield step
        if count == 0:
            wait()
            start = time.perf_counter_ns()
    wait()
    print(f"{(time.perf_counter_ns() - start) // count} ns a step", flush=True)
