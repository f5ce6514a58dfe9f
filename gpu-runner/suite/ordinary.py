#!/usr/bin/env python3
"""Traces ordinary programs with no options, and checks the first finding and its gain."""

import argparse
import contextlib
import math
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ordinary_programs import ALL, IDLE_CAUSES, Program
from ordinary_runs import Bench, Run, run_all
from reports import Json


@dataclass(frozen=True)
class Score:
    """What was checked of a program, and what was wrong."""

    group: str
    name: str
    problem: str


# The share of each group that must be right.
DEMANDED = {
    "first findings": 9 / 10,
    "first findings, held out": 4 / 5,
    "healthy programs": 1.0,
    "twins without the finding": 1.0,
    "gains of idle time": 5 / 6,
    "gains of kernels": 3 / 4,
}


def baseline_ns(report: Json) -> float:
    """The time that the window would take with no tracer."""
    device = report["devices"][0]
    return float(device["untraced_ns"] or device["span_ns"])


def gain(report: Json, causes: set[str]) -> float:
    """The largest share of the time that a finding with one of the causes would save."""
    gains = [it["gain_ns"] or 0 for it in report["findings"] if it["cause"] in causes]
    return max(gains, default=0) / baseline_ns(report)


def first_finding(program: Program, report: Json) -> str:
    if program.cause is None:
        share = gain(report, IDLE_CAUSES)
        return f"an idle finding is worth {share:.0%}" if share >= 0.05 else ""
    finding: Json = next(iter(report["findings"]), {})
    culprit = next(iter(finding.get("culprits", [])), None)
    function = culprit and re.split(r"::|\.", culprit["function"])[-1]
    if finding.get("cause") == program.cause and program.function in (None, function):
        return ""
    return f"{finding.get('cause')} in {function}, and not {program.cause} in {program.function}"


def judge(program: Program, runs: list[Run]) -> Iterator[Score]:
    """The runs are the traced program's, its twin's, and then both untraced, as far as wanted."""
    held_out = ", held out" * program.is_held_out
    group = f"first findings{held_out}" if program.cause else "healthy programs"
    if errors := [run.error for run in runs if run.error]:
        yield Score(group, program.name, errors[0])
        return
    traced, *others = runs
    findings, cause = traced.report["findings"], {str(program.cause)}
    print(f"  {program.name}: {findings[0]['summary'] if findings else 'No finding.'}")
    yield Score(group, program.name, first_finding(program, traced.report))
    predicted, is_idle = gain(traced.report, cause), program.cause in IDLE_CAUSES
    if others:
        # Some idle time is left in most programs, and is then rightly the twin's finding too.
        left = gain(others[0].report, cause) * baseline_ns(others[0].report)
        allowed = predicted * baseline_ns(traced.report) / 2 if is_idle else 0
        problem = f"the twin still gains {left / 1e6:.1f} ms" * (left > allowed)
        yield Score("twins without the finding", program.name, problem)
    if len(others) > 1:
        before, after = (run.step_ns for run in others[1:])
        real = 1 - after / before
        figures = (
            f"{before / 1e6:.3g} to {after / 1e6:.3g} ms, {real:.1%}; predicted {predicted:.1%}"
        )
        print(f"    {figures}")
        is_off = abs(predicted - real) > (0.1 if is_idle else real / 4)
        yield Score(
            f"gains of {'idle time' if is_idle else 'kernels'}", program.name, figures * is_off
        )


def runs_of(program: Program, twins: bool) -> list[Run]:
    ways = [(False, True), (True, True), (False, False), (True, False)]
    count = 1 if not (twins and program.cause) else 4 if program.is_timed else 2
    return [Run(program, is_twin, is_traced) for is_twin, is_traced in ways[:count]]


def check(bench: Bench, programs: list[Program], twins: bool) -> list[str]:
    """Prints the scores, and gives the groups that fail."""
    runs = {program: runs_of(program, twins) for program in programs}
    run_all(bench, [run for own in runs.values() for run in own])
    scores = [score for program in programs for score in judge(program, runs[program])]
    failed = []
    for group, demanded in DEMANDED.items():
        if members := [score for score in scores if score.group == group]:
            wrong = [f"    {score.name}: {score.problem}" for score in members if score.problem]
            right = len(members) - len(wrong)
            print(f"  {group}: {right} of {len(members)} right", *wrong, sep="\n")
            failed += [group] * (right / len(members) < demanded)
    return failed


@contextlib.contextmanager
def set_up(binary: Path, folder: Path) -> Iterator[Bench]:
    yield Bench(binary, folder, folder)


def check_the_first_finding_names_the_fault_and_predicts_the_twin(bench: Bench) -> None:
    failed = check(bench, [it for it in ALL if not it.is_held_out], twins=True)
    assert not failed, failed


def check_so_it_does_for_programs_that_shaped_no_rule(bench: Bench) -> None:
    failed = check(bench, [it for it in ALL if it.is_held_out], twins=True)
    assert not failed, failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--binary", type=Path, default="target/release/ridgeline", help="the `ridgeline` to test")
    add("--only", nargs="+", default=[""], metavar="TEXT", help="programs named so")
    add("--skip", nargs="+", default=[], metavar="TEXT", help="leave out programs named so")
    add("--no-twins", action="store_true", help="leave out the fixed twins")
    add("--lock", type=Path, metavar="FILE", help="after the imports, wait for this file's lock")
    add("--within", type=float, default=math.inf, metavar="SECONDS", help="stop after this long")
    add("--keep", type=Path, metavar="DIR", help="save recordings, reports and logs here")
    arguments = parser.parse_args()
    programs = [it for it in ALL if any(text in it.name for text in arguments.only)]
    programs = [it for it in programs if not any(text in it.name for text in arguments.skip)]
    if not programs:
        parser.error(f"no program is left of {', '.join(it.name for it in ALL)}")
    with tempfile.TemporaryDirectory() as scratch:
        deadline = time.monotonic() + arguments.within
        binary, builds = arguments.binary.resolve(), Path(scratch)
        (folder := arguments.keep or builds).mkdir(parents=True, exist_ok=True)
        bench = Bench(binary, folder, builds, arguments.lock, deadline)
        failed = check(bench, programs, twins=not arguments.no_twins)
    sys.exit(f"FAILED: {'; '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
