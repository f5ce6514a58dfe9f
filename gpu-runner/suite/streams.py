"""What-if predictions for programs with several streams or threads, against the real change."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

from reports import PROGRAMS, Json, cases, json_of, output_of, step_ns
from tracer import Bench

# Each case of `streams.cu`, and what its `fast` halves.
CASES = {
    "join": "tuned",
    "graph": "tuned",
    "default_stream": "tuned",
    "host_join": "tuned",
    "host_callback": "tuned",
    "double_buffering": "tuned",
    "needless_event": "tuned",
    "slow_producer": "prepare",
    "slow_consumer": "tuned",
}
MOST_CHANGES = 16


@contextlib.contextmanager
def set_up(binary: Path, folder: Path) -> Iterator[Bench]:
    output_of("nvcc", "-O2", "-g", "-arch=native", "-o", folder / "cases", PROGRAMS / "streams.cu")
    yield Bench(binary, folder)


def what_if(bench: Bench, name: str, factors: dict[str, float], *options: str) -> tuple[int, int]:
    """The window of the recording `name` as it would be untraced, before and after the changes."""
    changes = [f"--what-if={changed}={factor}" for changed, factor in factors.items()]
    report = json_of(bench.binary, "analyze", bench.folder / f"{name}.ridge", *changes, *options)
    return report["what_if"]["baseline_ns"], report["what_if"]["span_ns"]


def error_of(name: str, slow: float, fast: float, predicted: float) -> float:
    times = f"{slow / 1e3:.0f} to {fast / 1e3:.0f} µs, predicted {predicted / 1e3:.0f}"
    print(f"  {name}: {times} ({predicted / fast - 1:+.1%})")
    return abs(predicted / fast - 1)


def check_a_kernel_or_function_twice_as_fast_gains_what_is_predicted(bench: Bench) -> None:
    errors = {}
    for case, halved in CASES.items():
        bench.trace(case, bench.case(case))
        slow, fast = (step_ns(output_of(*bench.case(case), *more)) for more in [[], ["fast"]])
        before, after = what_if(bench, case, {halved: 0.5})
        errors[case] = error_of(case, slow, fast, slow * after / before)
    assert max(errors.values()) <= 0.05, errors


def check_the_provers_pipeline_gains_what_is_predicted_of_a_faster_msm(bench: Bench) -> None:
    """Twice the window halves the additions. Each kernel is scaled by what that did to it."""

    def run(name: str, window: int) -> Json:
        params = {"partitions": 12, "memory": "pageable", "overlap": False, "tables": 1}
        params |= {"window": window, "additions": "xyzz", "endomorphism": "off"}
        config = bench.folder / f"{name}-config.json"
        config.write_text(
            json.dumps({"workload": "prover-pipeline", "repeats": 1, "params": params})
        )
        return json_of(bench.binary, "run", config, "--out", bench.folder / f"{name}.ridge")

    reports = [run("pipeline", 8), run("pipeline-fast", 16)]
    before, after = ({it["name"]: it["total_ns"] for it in run["kernels"]} for run in reports)
    factors = {name: after.get(name, 0) / before[name] for name in list(before)[:MOST_CHANGES]}
    print(f"  {', '.join(f'{name} × {by:.2f}' for name, by in list(factors.items())[:4])}")
    slow, fast = (cases(report)[0]["time_ns"] for report in reports)
    # A round begins with synthesis, before the GPU's first work, so the gain is not scaled to it.
    window, faster = what_if(bench, "pipeline", factors, "--whole")
    assert error_of("pipeline", slow, fast, slow - (window - faster)) <= 0.05


def check_a_needless_event_is_named_with_its_line(bench: Bench) -> None:
    finding = bench.trace("needless", bench.case("needless_event"))["findings"][0]
    print(f"  {finding['summary']}\n  {finding['remedy']}")
    assert finding["cause"] == "transfer" and "second stream" not in finding["remedy"]
    assert "cudaStreamWaitEvent" in finding["summary"] and "streams.cu:" in finding["summary"]
    assert "timing" not in finding["summary"], "the wait was inferred, and not recorded"


def check_a_graphs_kernels_have_the_lines_that_captured_them(bench: Bench) -> None:
    lines = bench.trace("captured", bench.case("graph"))["gpu_time"]["lines"]
    print(f"  {[line['name'] for line in lines]}")
    assert len(lines) == 3, "each of the three kernels has a line of its own"
