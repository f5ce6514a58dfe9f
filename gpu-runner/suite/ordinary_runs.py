"""Runs the ordinary programs, traced or not. All import at once, and then take turns on the GPU."""

import contextlib
import fcntl
import json
import math
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from ordinary_programs import Program
from reports import PROGRAMS, Json, output_of, step_ns

LONGEST_WAIT_S = 150.0
# JAX leaves memory to the next program while it exits, and spends no seconds of its turn on tuning.
TOGETHER = {"XLA_PYTHON_CLIENT_MEM_FRACTION": "0.3", "XLA_FLAGS": "--xla_gpu_autotune_level=0"}
FAILURES = (AssertionError, OSError, ValueError, subprocess.TimeoutExpired)


@dataclass(frozen=True)
class Bench:
    binary: Path
    # For recordings, reports and logs.
    folder: Path
    builds: Path
    # A file whose lock others hold while they use the GPU.
    lock: Path | None = None
    deadline: float = math.inf


@dataclass
class Run:
    program: Program
    is_twin: bool
    is_traced: bool
    report: Json = field(default_factory=dict)
    step_ns: float = math.nan
    error: str = ""
    process: subprocess.Popen[bytes] | None = None

    @property
    def name(self) -> str:
        return self.program.name + "-fixed" * self.is_twin + "-untraced" * (not self.is_traced)


def build(bench: Bench, program: Program) -> list[str]:
    """The program's command. A host with no Rust needs that program in `examples`, built."""
    source, built = PROGRAMS / "ordinary" / program.file, bench.builds / program.name
    if source.suffix == ".py":
        return [sys.executable, str(PROGRAMS / "in_turn.py"), str(source)]
    if source.suffix == ".cu":
        output_of("nvcc", "-O2", "-g", "-arch=native", "-o", built, source)
    elif (ready := bench.binary.parent / "examples" / program.name).exists():
        shutil.copy(ready, built)
    else:
        output_of("rustc", "--edition", "2024", "-O", "-g", "-o", built, source)
    return [str(built)]


def start(bench: Bench, run: Run, command: list[str]) -> subprocess.Popen[bytes]:
    out = bench.folder / f"{run.name}.ridge"
    tracer = [str(bench.binary), "trace", "--json", "--out", str(out), "--"] * run.is_traced
    with open(out.with_suffix(".log"), "wb") as log, contextlib.ExitStack() as stack:
        report = stack.enter_context(open(out.with_suffix(".json"), "wb")) if tracer else log
        run.process = subprocess.Popen(
            tracer + command + ["--fixed"] * run.is_twin,
            stdin=subprocess.PIPE,
            stdout=report,
            stderr=log,
            env=os.environ | TOGETHER,
            process_group=0,
        )
    return run.process


def wait_for(bench: Bench, run: Run, line: bytes) -> None:
    deadline = min(bench.deadline, time.monotonic() + LONGEST_WAIT_S)
    log = bench.folder / f"{run.name}.log"
    while run.process and run.process.poll() is None and line not in log.read_bytes():
        assert time.monotonic() < deadline, "it ran out of time"
        time.sleep(0.02)


def prepare(bench: Bench, run: Run, command: list[str]) -> None:
    if run.program.file.endswith(".py"):
        process = start(bench, run, command)
        wait_for(bench, run, b"turn: ready")
        # Dozens of waiting tracers that read the GPU's sensors would slow the driver down.
        process.send_signal(signal.SIGSTOP)


def take_turn(bench: Bench, run: Run, command: list[str]) -> None:
    assert time.monotonic() < bench.deadline, "there was no time left"
    process = run.process or start(bench, run, command)
    process.send_signal(signal.SIGCONT)
    assert process.stdin
    process.stdin.close()
    wait_for(bench, run, b"turn: done")


def collect(bench: Bench, run: Run, _command: list[str]) -> None:
    assert run.process
    status, log = run.process.wait(LONGEST_WAIT_S), bench.folder / f"{run.name}.log"
    assert status == 0, log.read_text(errors="replace")[-1500:]
    if run.is_traced:
        run.report = json.loads(log.with_suffix(".json").read_text())
        assert run.report["devices"], run.report["warnings"]
    else:
        run.step_ns = step_ns(log.read_text())


def run_all(bench: Bench, runs: list[Run]) -> None:
    """Gives each run its report or its time, or else its error."""

    def attempt(phase: Callable[[Bench, Run, list[str]], None], run: Run) -> None:
        try:
            if not run.error:
                phase(bench, run, commands[run.program])
        except FAILURES as error:
            run.error = f"{run.name} failed: {error}"
            kill(run)

    def kill(run: Run) -> None:
        if run.process and run.process.poll() is None:
            os.killpg(run.process.pid, signal.SIGKILL)
            run.process.wait()

    with ThreadPoolExecutor(os.cpu_count()) as pool, contextlib.ExitStack() as stack:
        for run in runs:
            stack.callback(kill, run)
        programs = list(dict.fromkeys(run.program for run in runs))
        commands = dict(zip(programs, pool.map(lambda it: build(bench, it), programs), strict=True))
        list(pool.map(lambda run: attempt(prepare, run), runs))
        if bench.lock:
            fcntl.flock(stack.enter_context(open(bench.lock, "a")), fcntl.LOCK_EX)
        for run in runs:
            attempt(take_turn, run)
        for run in runs:
            attempt(collect, run)
