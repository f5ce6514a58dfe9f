#!/usr/bin/env python3
"""The GPU test suite. It needs an NVIDIA GPU and PyTorch, and fails without them."""

import argparse
import contextlib
import io
import math
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import benchmarks
import comparing
import counters
import examples
import msm
import ordinary
import overhead
import pipeline
import python
import runners
import samples
import services
import stark
import streams
import tracer
import workloads

# A module has `check_*` functions, and a context manager `set_up(binary, folder)` whose value each
# of them is given. Modules with the same `set_up` share that value.
MODULES: list[ModuleType] = [
    workloads,
    benchmarks,
    python,
    counters,
    msm,
    stark,
    pipeline,
    tracer,
    overhead,
    services,
    streams,
    ordinary,
    runners,
    comparing,
    examples,
]
# The benchmarks' examples alone can take nearly four minutes.
LONGEST_CHECK_S = 480


@dataclass(frozen=True)
class Check:
    name: str
    function: Callable[[Any], None]
    set_up: Callable[[Path, Path], contextlib.AbstractContextManager[Any]]


class OutOfTime(Exception):
    """Not a `TimeoutError`, which code that retries on an `OSError` would swallow."""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--binary", type=Path, default="target/release/ridgeline", help="the `ridgeline` to test")
    add("--only", nargs="+", default=[""], metavar="TEXT", help="checks named so, in this order")
    add("--skip", nargs="+", default=[], metavar="TEXT", help="leave out checks named so")
    add("--list", action="store_true", help="print the chosen checks' names, and run none")
    add("--within", type=float, default=math.inf, metavar="SECONDS", help="stop after this long")
    add("--keep", type=Path, metavar="DIR", help="leave logs and recordings in this new folder")
    add("--record-samples", type=Path, metavar="DIR", help="record the sample runs instead")
    arguments = parser.parse_args()
    if arguments.keep and arguments.keep.exists() and any(arguments.keep.iterdir()):
        parser.error(f"{arguments.keep} is not empty")
    return arguments


def choose(only: list[str], skip: list[str]) -> list[Check]:
    every = [
        Check(f"{module.__name__}.{name.removeprefix('check_')}", function, module.set_up)
        for module in MODULES
        for name, function in vars(module).items()
        if name.startswith("check_")
    ]
    for text in only + skip:
        if not any(text in check.name for check in every):
            sys.exit(f"FAILED: no check has `{text}` in its name; --list shows them")
    chosen = dict.fromkeys(check for text in only for check in every if text in check.name)
    return [check for check in chosen if not any(text in check.name for text in skip)]


def find_gpu() -> str:
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    try:
        return subprocess.check_output(query, text=True).splitlines()[0]
    except (OSError, IndexError, subprocess.CalledProcessError) as error:
        sys.exit(f"FAILED: this suite needs an NVIDIA GPU, and nvidia-smi shows none ({error})")


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise OutOfTime(f"stopped after {seconds:.0f} s")

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def run_checks(checks: list[Check], binary: Path, folder: Path, within: float) -> dict[str, str]:
    """Each check's outcome. One that fails or hangs, or whose set-up does, stops no other."""
    deadline = time.monotonic() + within
    outcomes = {check.name: "NOT RUN" for check in checks}
    fixtures: dict[object, Any] = {}
    with contextlib.ExitStack() as stack:
        for check in checks:
            if (start := time.monotonic()) >= deadline:
                break
            print(check.name)
            outcomes[check.name] = "FAILED"
            try:
                with time_limit(min(LONGEST_CHECK_S, deadline - start)):
                    if check.set_up not in fixtures:
                        fixtures[check.set_up] = None
                        (own := folder / check.set_up.__module__).mkdir(parents=True)
                        fixtures[check.set_up] = stack.enter_context(check.set_up(binary, own))
                    assert fixtures[check.set_up], "its set-up failed in an earlier check"
                    check.function(fixtures[check.set_up])
                outcomes[check.name] = "ok"
            except Exception:
                traceback.print_exc(limit=-3, file=sys.stdout)
            print(f"  {outcomes[check.name]} in {time.monotonic() - start:.1f} s")
    return outcomes


def main() -> None:
    arguments = parse_arguments()
    if not __debug__:
        sys.exit("the checks are assertions, which Python's -O removes")
    # A shell's background job ignores SIGINT, and so would the programs that checks interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Into a pipe, what a killed suite had found would be lost with its buffer.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    checks = choose(arguments.only, arguments.skip)
    if arguments.list:
        return print(*(check.name for check in checks), sep="\n")
    binary, card = arguments.binary.resolve(), find_gpu()
    print(f"On {card}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(arguments.keep or scratch).resolve()
        if arguments.record_samples:
            return samples.record(binary, card, folder, arguments.record_samples)
        outcomes = run_checks(checks, binary, folder, arguments.within)
    others = [f"{outcome}: {name}" for name, outcome in outcomes.items() if outcome != "ok"]
    print(f"{len(outcomes) - len(others)} of {len(outcomes)} checks passed")
    if others or not outcomes:
        sys.exit("\n".join(others) or "FAILED: --skip leaves no check")


if __name__ == "__main__":
    main()
