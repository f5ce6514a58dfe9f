"""The tracer and the `command` workload, on a real GPU."""

import contextlib
import json
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from reports import PROGRAMS, Json, example_program, json_of, output_of

TORCH = [sys.executable, str(PROGRAMS / "tracer_torch.py")]


@dataclass(frozen=True)
class Bench:
    """The binary under test, and the folder for the programs and their recordings."""

    binary: Path
    folder: Path

    def case(self, name: str) -> list[str]:
        return [str(self.folder / "cases"), name]

    def command(self, name: str, program: list[str], *options: str) -> list[str]:
        out = str(self.folder / f"{name}.ridge")
        return [str(self.binary), "trace", "--out", out, *options, "--", *program]

    def trace(self, name: str, program: list[str], *options: str, status: int = 0) -> Json:
        command = self.command(name, program, "--json", *options)
        result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)
        assert result.returncode == status, result.stderr
        report: Json = json.loads(result.stdout)
        return report


@contextlib.contextmanager
def set_up(binary: Path, folder: Path) -> Iterator[Bench]:
    def compile_program(name: str) -> None:
        output_of(
            "nvcc", "-O2", "-g", "-arch=native", "-o", folder / name, PROGRAMS / f"tracer_{name}.cu"
        )

    with ThreadPoolExecutor() as pool:
        list(pool.map(compile_program, ["cases", "pipeline"]))
    yield Bench(binary, folder)


def kernel_count(report: Json) -> int:
    return sum(device["kernel_count"] for device in report["devices"])


def first_finding(report: Json, cause: str) -> Json:
    finding: Json = report["findings"][0]
    print(f"  {finding['summary']}")
    assert finding["cause"] == cause, finding
    return finding


def check_kernel_counts_equal_the_source(bench: Bench) -> None:
    for case, expected in [("count", 1000), ("graph", 100), ("children", 30)]:
        report = bench.trace(case, bench.case(case), "--whole")
        assert (kernel_count(report), report["warnings"]) == (expected, []), report["warnings"]
        assert [kernel["name"] for kernel in report["kernels"]] == ["tick()"]
        assert report["environment"]["gpus"][0]["name"]


def check_the_kernel_count_equals_that_of_pytorchs_profiler(bench: Bench) -> None:
    theirs = json.loads(output_of(*TORCH, "train", "--profile"))["kernels"]
    ours = kernel_count(bench.trace("torch", [*TORCH, "train"], "--whole"))
    print(f"  {ours} kernels, and {theirs} in PyTorch's profiler")
    assert ours == theirs > 0


def check_a_mutex_in_cpp_is_a_lock_wait(bench: Bench) -> None:
    report = bench.trace("mutex-cpp", bench.case("mutex"))
    assert "indexer" in first_finding(report, "lock_wait")["summary"]


def check_a_mutex_in_rust_is_a_lock_wait(bench: Bench) -> None:
    program = example_program(bench.binary, "held_up_by_a_mutex")
    report = bench.trace("mutex-rust", [str(program)])
    assert "indexer" in first_finding(report, "lock_wait")["summary"]


def check_slow_host_code_is_no_lock_wait(bench: Bench) -> None:
    first_finding(bench.trace("host-work", bench.case("host_work")), "host_work")


def check_pageable_uploads_under_a_lock_are_found_and_pinning_helps(bench: Bench) -> None:
    before, after = (
        bench.trace(memory, [str(bench.folder / "pipeline"), memory], "--profiler-api", "--whole")
        for memory in ["pageable", "pinned"]
    )
    predicted = first_finding(before, "pageable_transfer")["gain_ns"]
    gained = before["devices"][0]["span_ns"] - after["devices"][0]["span_ns"]
    print(f"  predicted {predicted / 1e6:.0f} ms, gained {gained / 1e6:.0f} ms")
    assert abs(predicted - gained) <= gained / 5


def check_a_capture_range_keeps_exactly_the_work_queued_inside(bench: Bench) -> None:
    for options in [["--profiler-api"], ["--range", "step"]]:
        report = bench.trace(options[0].lstrip("-"), bench.case("capture"), *options)
        counts = [(kernel["name"], kernel["count"]) for kernel in report["kernels"]]
        assert counts == [("work(long long)", 30)], (options, counts, report["warnings"])


def check_a_crash_leaves_what_was_recorded(bench: Bench) -> None:
    report = bench.trace("crash", bench.case("crash"), "--whole", status=1)
    assert kernel_count(report) == 100
    assert "SIGABRT" in report["error"]


def check_a_delayed_capture_survives_an_interrupt(bench: Bench) -> None:
    program = ["timeout", "--signal=INT", "--foreground", "4", *bench.case("endless")]
    report = bench.trace("interrupted", program, "--delay", "3", "--duration", "300ms", status=1)
    assert 100 <= kernel_count(report) <= 300, kernel_count(report)
    assert report["extent"]["start_ns"] >= 3e9


def check_an_interrupt_of_the_tracer_reaches_the_program(bench: Bench) -> None:
    command = bench.command("signalled", bench.case("endless"), "--json")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as tracer:
        try:
            assert tracer.stderr and tracer.stderr.readline() == b"running\n"
            tracer.send_signal(signal.SIGINT)
            report = json.loads(tracer.communicate(timeout=60)[0])
        finally:
            tracer.terminate()
    assert "SIGINT" in report["error"]
    assert kernel_count(report) > 0


def check_a_profiler_that_comes_second_costs_no_records(bench: Bench) -> None:
    alone = bench.trace("one-profiler", [*TORCH, "train"], "--whole")
    beside = bench.trace("two-profilers", [*TORCH, "train", "--profile"], "--whole")
    assert kernel_count(beside) == kernel_count(alone) > 0, beside["warnings"]


def check_the_command_workload_times_ranges_and_traces(bench: Bench) -> None:
    attached = bench.folder / "attached"
    attached.mkdir(exist_ok=True)
    shutil.copy(bench.folder / "cases", attached)
    params = {"command": ["./cases", "capture"], "files": ["cases"], "ranges": ["outer"]}
    config = attached / "command.json"
    config.write_text(json.dumps({"workload": "command", "repeats": 2, "params": params}))
    out = bench.folder / "command.ridge"
    report = json_of(bench.binary, "run", config, "--out", out)
    times = {case["name"]: case["time_ns"] for case in report["measurements"]}
    assert 250e6 < times["outer"] < times["wall time"], times
    assert kernel_count(json_of(bench.binary, "analyze", out, "--whole")) == 230


def check_a_profiler_that_came_first_is_warned_of(bench: Bench) -> None:
    report = bench.trace("taken", [sys.executable, str(PROGRAMS / "tracer_subscriber.py")])
    assert "another profiler holds CUPTI" in report["warnings"][0], report["warnings"]
