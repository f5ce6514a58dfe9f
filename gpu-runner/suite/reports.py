"""Getting reports, and reading and printing their cases."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

Json = dict[str, Any]

EXAMPLES = Path(__file__).parents[2] / "static" / "examples"
PROGRAMS = Path(__file__).parent / "programs"
SHOWN_METRICS = ("Share of cuBLASLt", "Share of a copy", "Error")


def output_of(*command: str | Path, **variables: str) -> str:
    """What a command prints, given these further variables. It must succeed."""
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=os.environ | variables)
    assert done.returncode == 0, f"{command} ended with {done.returncode}: {done.stdout[-2000:]}"
    return done.stdout


def json_of(*command: str | Path, **variables: str) -> Json:
    """The answer of a `ridgeline` command."""
    return dict(json.loads(output_of(*command, "--json", **variables)))


def step_ns(output: str) -> float:
    """The time of a step, as one of the suite's programs has printed it."""
    found = re.search(r"(\d+) ns a step", output)
    assert found, f"no step was timed: {output[-500:]}"
    return float(found[1])


def example_program(binary: Path, name: str) -> Path:
    program = binary.parent / "examples" / name
    assert program.exists(), f"build {program} with `cargo build --release --examples`"
    return program


def gpu_count() -> int:
    return output_of("nvidia-smi", "-L").count("GPU-")


def is_h100(report: Json) -> bool:
    """Other cards are not judged on speed."""
    return "H100 80GB HBM3" in report["environment"]["gpus"][0]["name"]


def cases(report: Json) -> list[Json]:
    return list(report["measurements"])


def case_of(report: Json, **params: object) -> Json:
    (case,) = [case for case in cases(report) if params.items() <= case["params"].items()]
    assert case["time_ns"], case
    return case


def time_of(report: Json, **params: object) -> float:
    return float(case_of(report, **params)["time_ns"])


def metrics(case: Json) -> dict[str, float]:
    return {metric["name"]: metric["value"] for metric in case["metrics"]}


def rate(case: Json) -> float:
    """Operations a second, or bytes where it has no operations."""
    return float((case["work"]["operations"] or case["bytes"]) / case["time_ns"] * 1e9)


def share_of_memory_roof(report: Json, moved_bytes: float, time_ns: float) -> float:
    roofs = report["roofline"]["roofs"]
    (roof,) = [roof["rate"] for roof in roofs if roof["limit"] == {"bandwidth": "memory"}]
    return float(moved_bytes / time_ns * 1e9 / roof)


def show(report: Json) -> Json:
    """Prints a line for each case, and gives the report back."""
    shares = {point["measurement"]: point["share"] for point in report["roofline"]["points"]}
    for position, case in enumerate(cases(report)):
        if not (time := case["time_ns"]):
            print(f"  {case['label']}: {case['status']}, {case['reason']}")
            continue
        amounts = {"Gop/s": case["work"]["operations"], "GB/s": case["bytes"]}
        figures = [f"{time / 1e3:,.3f} us"]
        figures += [f"{amount / time:,.1f} {unit}" for unit, amount in amounts.items() if amount]
        if share := shares.get(position):
            figures.append(f"{share:.1%} of its roof")
        figures += [f"{n} {value:.3g}" for n, value in metrics(case).items() if n in SHOWN_METRICS]
        print(f"  {case['label']}: {', '.join(figures)}")
    return report
