"""Measures Ridgeline beside its peers, prints a Markdown table, and fails if a target is missed."""

import argparse
import os
import statistics
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

import browser
import kineto
from server import HOST, Server, serve
from table import HEAD, Row, mebibytes, seconds
from usage import Usage, measure

JSON_LOAD = "import json, sys; json.load(open(sys.argv[1]))"
HOLISTIC = (
    "import sys; from hta.trace_analysis import TraceAnalysis; "
    "TraceAnalysis(trace_dir=sys.argv[1]).get_temporal_breakdown(visualize=False)"
)
VIEWPORT_REQUESTS = 400
# A kernel, an operator and a cause.
CHANGES = ("tiled_gemm=0.5", "aten::linear=0.5", "synchronization=0")
RANKS = 64

Sample = TypeVar("Sample")


def count(events: int) -> str:
    return f"{events / 1e6:g}M" if events >= 1e6 else f"{events / 1e3:g}k"


def faster(what: str, ours: float, peer: str, theirs: float, times: int) -> Row:
    beside = f"{peer} {seconds(theirs)}: {theirs / ours:.1f} times as fast"
    return Row(what, seconds(ours), beside, f"{times} times as fast", theirs >= ours * times)


def growth(
    what: str, show: Callable[[float], str], large: float, small: float, size: int, limit: float
) -> Row:
    beside = f"{count(size)} events {show(small)}: {large / small:.2f} times"
    return Row(what, show(large), beside, f"at most {limit:g} times", large <= small * limit)


@dataclass
class Bench:
    """The measurements. Those that several rows need are taken once."""

    binary: Path
    folder: Path
    events: int
    repeats: int
    cleanup: ExitStack
    runs: dict[int, str] = field(default_factory=dict)

    def trace(self, events: int) -> Path:
        # Holistic Trace Analysis reads a whole folder, so each trace has one to itself.
        path = self.folder / "traces" / str(events) / "trace.json"
        if not path.exists():
            print(f"Writing a trace of {count(events)} events", file=sys.stderr)
            path.parent.mkdir(parents=True, exist_ok=True)
            kineto.write(path, events)
        return path

    def in_turns(self, *samplers: Callable[[], Sample]) -> Iterator[tuple[Sample, ...]]:
        """The samples of each. They take turns, so that a machine's slow minute slows all sides."""
        rounds = [[sample() for sample in samplers] for _ in range(self.repeats)]
        return zip(*rounds, strict=True)

    def medians(self, *samplers: Callable[[], float]) -> list[float]:
        return [statistics.median(samples) for samples in self.in_turns(*samplers)]

    def usages(self, *commands: list[str]) -> list[Usage]:
        """The median times and the highest memory of each command."""
        return [
            Usage(
                statistics.median(sample.seconds for sample in samples),
                max(sample.mebibytes for sample in samples),
                statistics.median(sample.cpu_seconds for sample in samples),
            )
            for samples in self.in_turns(*(partial(measure, command) for command in commands))
        ]

    def analysis(self, events: int) -> list[str]:
        return [str(self.binary), "analyze", "--json", str(self.trace(events))]

    @cached_property
    def server(self) -> Server:
        return self.cleanup.enter_context(serve(self.binary, self.folder))

    @cached_property
    def cookie(self) -> str:
        return self.server.sign_in()

    @cached_property
    def timelines(self) -> list[float]:
        """The seconds to a drawn timeline from an upload, from a link, and in Perfetto."""
        server, trace = self.server, self.trace(self.events)

        def send() -> str:
            return server.page(server.start_import(trace)["id"])

        uploading = partial(browser.ridgeline_seconds, send, self.cookie)
        perfetto = partial(browser.perfetto_seconds, trace)
        return self.medians(uploading, self.opening(self.events), perfetto)

    def run(self, events: int) -> str:
        if events not in self.runs:
            self.runs[events] = self.server.upload(self.trace(events))
        return self.runs[events]

    def opening(self, events: int) -> Callable[[], float]:
        link = self.server.link(self.run(events))
        return partial(browser.ridgeline_seconds, lambda: link)


def analyze(bench: Bench) -> Iterator[Row]:
    trace, what = bench.trace(bench.events), f"`analyze`, {count(bench.events)} events"
    ours, holistic, bare = bench.usages(
        bench.analysis(bench.events),
        [sys.executable, "-c", HOLISTIC, str(trace.parent)],
        [sys.executable, "-c", JSON_LOAD, str(trace)],
    )
    yield faster(what, ours.seconds, "Holistic Trace Analysis", holistic.seconds, 25)
    yield Row(what, seconds(ours.seconds), f"Python's `json.load` {seconds(bare.seconds)}")
    beside = f"Holistic Trace Analysis {mebibytes(holistic.mebibytes)}"
    memory = mebibytes(ours.mebibytes)
    yield Row(f"{what}, peak memory", memory, beside, "under 150 MiB", ours.mebibytes < 150)


def upload(bench: Bench) -> Iterator[Row]:
    ours, _, perfetto = bench.timelines
    what = f"upload to drawn timeline, {count(bench.events)} events"
    yield faster(what, ours, "Perfetto UI", perfetto, 6)


def link(bench: Bench) -> Iterator[Row]:
    what = f"link to drawn timeline, {count(bench.events)} events"
    _, ours, perfetto = bench.timelines
    yield faster(what, ours, "Perfetto UI", perfetto, 25)


def opening(bench: Bench) -> Iterator[Row]:
    small, large = bench.events // 10, bench.events * 10
    what = f"link to drawn timeline, {count(large)} events"
    of_large, of_small = bench.medians(bench.opening(large), bench.opening(small))
    yield growth(what, seconds, of_large, of_small, small, 1.5)


def scaling(bench: Bench) -> Iterator[Row]:
    small, large = bench.usages(bench.analysis(bench.events), bench.analysis(bench.events * 10))
    what = f"`analyze`, {count(bench.events * 10)} events"
    yield growth(what, seconds, large.seconds, small.seconds, bench.events, 12)
    what = f"{what}, peak memory"
    yield growth(what, mebibytes, large.mebibytes, small.mebibytes, bench.events, 12)


def what_if(bench: Bench) -> Iterator[Row]:
    run, server = bench.run(bench.events), bench.server
    times = [[server.what_if_seconds(run, it) for _ in range(bench.repeats)] for it in CHANGES]
    slowest = max(map(statistics.median, times))
    what, beside = f"what-if, {count(bench.events)} events", f"the first {seconds(times[0][0])}"
    yield Row(what, seconds(slowest), beside, "under 300 ms", slowest < 0.3)


def ranks(bench: Bench) -> Iterator[Row]:
    folder = bench.folder / "traces" / f"{RANKS}x{bench.events}"
    if not folder.exists():
        print(f"Writing {RANKS} ranks of {count(bench.events)} events", file=sys.stderr)
        kineto.write_job(folder, bench.events, RANKS)
    ours = measure([str(bench.binary), "analyze", "--json", str(folder)])
    what = f"`analyze`, {RANKS} ranks of {count(bench.events)} events"
    cores = f"{ours.cpu_seconds / ours.seconds:.1f} of {len(os.sched_getaffinity(0))} cores busy"
    yield Row(what, seconds(ours.seconds), cores)
    memory = mebibytes(ours.mebibytes)
    yield Row(f"{what}, peak memory", memory, "", "under 2 GiB", ours.mebibytes < 2048)


def viewport(bench: Bench) -> Iterator[Row]:
    times = bench.server.viewport_seconds(bench.run(bench.events * 10), VIEWPORT_REQUESTS)
    p95 = statistics.quantiles(times, n=20)[-1]
    what = f"viewport query at p95, {count(bench.events * 10)} events"
    beside = f"median {seconds(statistics.median(times))}, slowest {seconds(max(times))}"
    yield Row(what, seconds(p95), beside, "under 20 ms", p95 < 0.02)


def gestures(bench: Bench) -> Iterator[Row]:
    tasks = browser.long_tasks(bench.server.link(bench.run(bench.events * 10)))
    what = f"tasks over 50 ms in pan and zoom, {count(bench.events * 10)} events"
    beside = f"longest {max(tasks):.0f} ms" if tasks else ""
    yield Row(what, str(len(tasks)), beside, "none", not tasks)


def download(bench: Bench) -> Iterator[Row]:
    server, run = bench.server, bench.run(bench.events // 10)
    cookie, drawn = bench.cookie, "[data-timeline=drawn]"
    for page, address, visitor, ready in [
        ("a share link", server.link(run), None, drawn),
        ("the list of runs", f"http://{HOST}:{server.port}/", cookie, "a[href^='/runs/']"),
        ("a run", server.page(run), cookie, drawn),
    ]:
        zstd, gzip = (
            browser.first_load_bytes(address, visitor, ready, coding) / 1000
            for coding in ("gzip, zstd", "gzip")
        )
        what, beside = f"first load of {page}", f"{gzip:.0f} kB in gzip"
        yield Row(what, f"{zstd:.0f} kB", beside, "under 700 kB", max(zstd, gzip) < 700)


OF_ANALYSIS = (analyze, scaling, ranks, what_if)
OF_PAGES = (upload, link, opening, viewport, gestures, download)
PARTS = {part.__name__: part for part in (*OF_ANALYSIS, *OF_PAGES)}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument(
        "--events",
        type=int,
        default=1_000_000,
        help="the middle size; the others are a tenth and ten times it (default: %(default)s)",
    )
    parser.add_argument("--repeats", type=int, default=5, help="samples behind each median")
    parser.add_argument("--binary", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")

    print(f"{len(os.sched_getaffinity(0))} CPUs, load {os.getloadavg()[0]:.1f} at the start.\n")
    print(HEAD)
    missed = False
    with ExitStack() as cleanup:
        bench = Bench(options.binary, options.folder, options.events, options.repeats, cleanup)
        for name in options.only:
            for row in PARTS[name](bench):
                print(row.markdown(), flush=True)
                missed |= row.holds is False
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
