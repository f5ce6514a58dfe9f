"""Writes traces like those of PyTorch's profiler, of any size, at about 158 bytes an event.

A host thread runs steps of operators nested one to three deep. The innermost launches a kernel on
one of three streams or a copy on a fourth, and now and then the host waits for the device. The
same arguments give the same bytes. The ranks of a job also all-reduce after each wait.
"""

import argparse
import gzip
import io
import random
from pathlib import Path
from typing import TextIO

PID = 3107
KERNEL_STREAMS = (7, 15, 16)
COPY_STREAM = 21
COLLECTIVE_STREAM = 28
# Holistic Trace Analysis takes time in proportion to events times steps, so the steps are few.
STEPS = 10
LAUNCHES_BETWEEN_WAITS = 200
# Three operators, a call, its work, the two ends of their arrow, and a wait.
LARGEST_LAUNCH = 8
FEWEST_EVENTS = 1000
# An operator, a launch, its kernel and a wait.
COLLECTIVE_EVENTS = 4
# By how many nanoseconds the straggler is late for each all-reduce, and how long that then takes.
LATE, ALL_REDUCE = 600_000, 400_000

OPERATORS = ("aten::linear", "aten::layer_norm", "aten::addmm", "aten::gelu")
COPIES = ("Memcpy HtoD (Pinned -> Device)", "Memcpy DtoH (Device -> Pinned)")
# Name, typical nanoseconds, blocks, registers.
KERNELS = (
    ("void tiled_gemm<half, 128, 64>(half*, half const*, int)", 230_000, 1024, 154),
    ("void attention_forward<half, 64>(attention_params)", 95_000, 264, 122),
    ("void layer_norm<half, float>(half*, half const*)", 55_000, 2048, 56),
    ("void softmax_rows<half>(half*, unsigned int)", 20_000, 2048, 38),
    ("void bias_gelu<half, 8>(half*, half const*, unsigned)", 8_000, 6144, 30),
)


class Profile:
    """Keeps the host's and the streams' clocks, and writes an event for all that they do."""

    def __init__(self, out: TextIO, seed: int, ranks: int = 1, is_late: bool = False) -> None:
        self.out, self.ranks, self.is_late = out, ranks, is_late
        self.random = random.Random(seed).random
        self.now = 10**9
        self.idle_at = dict.fromkeys((*KERNEL_STREAMS, COPY_STREAM), self.now)
        self.last_id = 0
        self.written = 0

    def write(self, events: int) -> None:
        """Writes all that follows a file's `head`."""
        self.name("process", PID, PID, "trainer")
        self.name("thread", PID, PID, "main")
        self.name("process", 0, 0, "GPU 0")
        for stream in self.idle_at:
            self.name("thread", 0, stream, f"stream {stream}")
        for number in range(STEPS):
            self.step(number, until=events * (number + 1) // STEPS)
        self.out.write("\n]}\n")

    def step(self, number: int, until: int) -> None:
        """Runs one step, which ends with exactly `until` events written."""
        start, launches = self.now, 0
        body_end = until - 2
        while self.written + LARGEST_LAUNCH <= body_end:
            self.operators(depth=1 + self.below(3))
            launches += 1
            if launches % LAUNCHES_BETWEEN_WAITS == 0:
                self.wait()
                if self.ranks > 1 and self.written + COLLECTIVE_EVENTS <= body_end:
                    self.all_reduce()
        while self.written < body_end:
            self.close("cpu_op", "aten::view", self.now)
        self.wait()
        self.close("user_annotation", f"ProfilerStep#{number}", start)

    def operators(self, depth: int) -> None:
        starts = []
        for _ in range(depth):
            starts.append(self.spend(1_000, 2_000))
            self.spend(1_000, 6_000)
        self.launch()
        for start in reversed(starts):
            self.close("cpu_op", OPERATORS[self.below(len(OPERATORS))], start)

    def launch(self) -> None:
        if self.random() < 0.08:
            size = 2 ** (16 + self.below(8))
            call, category, name = "cudaMemcpyAsync", "gpu_memcpy", COPIES[self.below(2)]
            stream, length = COPY_STREAM, size // 24
            facts = f'"bytes": {size}, "memory bandwidth (GB/s)": {size / length}'
        else:
            name, typical, blocks, registers = KERNELS[self.below(len(KERNELS))]
            call, category = "cudaLaunchKernel", "kernel"
            stream = KERNEL_STREAMS[self.below(len(KERNEL_STREAMS))]
            length = int(typical * (0.85 + 0.3 * self.random()))
            facts = (
                f'"registers per thread": {registers}, '
                f'"grid": [{blocks}, 1, 1], "block": [128, 1, 1]'
            )
        called, returned = self.now, self.spend(3_000, 9_000)
        start = max(returned + 4_000, self.idle_at[stream] + 1_000)
        self.idle_at[stream] = start + length
        link = self.correlation()
        facts = f'{link}, "device": 0, "context": 1, "stream": {stream}, {facts}'
        arrow = f'"cat": "ac2g", "name": "ac2g", "id": {self.last_id}'
        self.span("cuda_runtime", call, PID, PID, called, returned, link)
        self.event("s", PID, PID, called, arrow)
        self.span(category, name, 0, stream, start, start + length, facts)
        self.event("f", 0, stream, start, f'{arrow}, "bp": "e"')

    def wait(self) -> None:
        start = self.now
        self.now = max(start, *self.idle_at.values())
        end, link = self.spend(2_000, 5_000), self.correlation()
        self.span("cuda_runtime", "cudaDeviceSynchronize", PID, PID, start, end, link)

    def all_reduce(self) -> None:
        """Every rank keeps one clock, since the others wait in the kernel for the straggler."""
        start, link = self.now, self.correlation()
        called = start + 2_000 + LATE * self.is_late
        joined, end = called + 10_000, start + 12_000 + LATE + ALL_REDUCE
        facts = (
            f'{link}, "device": 0, "stream": {COLLECTIVE_STREAM}, "Collective name": "allreduce", '
            f'"In msg nelems": 4194304, "dtype": "Float", "Group size": {self.ranks}'
        )
        self.span("cpu_op", "aten::stack", PID, PID, start, called, "")
        self.span("cuda_runtime", "cudaLaunchKernel", PID, PID, called, called + 6_000, link)
        self.span("kernel", "ncclDevKernel_AllReduce", 0, COLLECTIVE_STREAM, joined, end, facts)
        self.now, link = end + 3_000, self.correlation()
        self.span("cuda_runtime", "cudaDeviceSynchronize", PID, PID, joined, self.now, link)

    def close(self, category: str, name: str, start: int) -> None:
        """Ends a span of the host that began at `start`."""
        self.last_id += 1
        end = self.spend(1_000, 3_000)
        self.span(category, name, PID, PID, start, end, f'"External id": {self.last_id}')
        self.spend(1_000, 2_000)

    def correlation(self) -> str:
        self.last_id += 1
        return f'"correlation": {self.last_id}'

    def below(self, bound: int) -> int:
        return int(self.random() * bound)

    def spend(self, least: int, most: int) -> int:
        self.now += least + self.below(most - least)
        return self.now

    def name(self, what: str, pid: int, tid: int, text: str) -> None:
        self.event("M", pid, tid, self.now, f'"name": "{what}_name", "args": {{"name": "{text}"}}')

    def span(
        self, category: str, name: str, pid: int, tid: int, start: int, end: int, args: str
    ) -> None:
        rest = f'"dur": {(end - start) / 1000}, "cat": "{category}", "name": "{name}"'
        self.event("X", pid, tid, start, f'{rest}, "args": {{{args}}}')

    def event(self, phase: str, pid: int, tid: int, time: int, rest: str) -> None:
        comma = "," if self.written else ""
        place = f'"pid": {pid}, "tid": {tid}, "ts": {time / 1000}'
        self.out.write(f'{comma}\n{{"ph": "{phase}", {place}, {rest}}}')
        self.written += 1


def head(job: str) -> str:
    return f'{{"schemaVersion": 1, "distributedInfo": {{{job}}}, "traceEvents": ['


def write_job(folder: Path, events: int, ranks: int) -> None:
    """Writes a gzipped trace for each rank. The last is the straggler, and the others are alike."""
    bodies = []
    for is_late in False, True:
        out = io.StringIO()
        Profile(out, 0, ranks, is_late).write(events)
        bodies.append(gzip.compress(out.getvalue().encode(), compresslevel=4, mtime=0))
    partial = folder.with_suffix(".partial")
    partial.mkdir(parents=True, exist_ok=True)
    for rank in range(ranks):
        own = gzip.compress(head(f'"rank": {rank}, "world_size": {ranks}').encode(), mtime=0)
        (partial / f"rank-{rank}.json.gz").write_bytes(own + bodies[rank == ranks - 1])
    partial.replace(folder)


def write(path: Path, events: int, seed: int = 0) -> None:
    """Writes a trace of exactly `events` events. It appears at `path` only once it is whole."""
    if events < FEWEST_EVENTS:
        raise SystemExit(f"error: a trace needs at least {FEWEST_EVENTS} events, not {events}")
    partial = path.with_suffix(".partial")
    with partial.open("w", encoding="ascii") as out:
        out.write(head('"rank": 0'))
        Profile(out, seed).write(events)
    partial.replace(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=int)
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    write(arguments.file, arguments.events)
