"""Programs that run on while they are traced, and what CUPTI says of polls and unified memory."""

import contextlib
import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from reports import PROGRAMS, Json, json_of, output_of, step_ns
from tracer import Bench, kernel_count


@contextlib.contextmanager
def set_up(binary: Path, folder: Path) -> Iterator[Bench]:
    output_of("nvcc", "-O2", "-arch=native", "-o", folder / "cases", PROGRAMS / "service.cu")
    yield Bench(binary, folder)


@contextlib.contextmanager
def running(*command: str | Path) -> Iterator[subprocess.Popen[str]]:
    """The service, once it has said that it is warm."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as service:
        try:
            assert service.stdout and service.stdout.readline() == "ready\n"
            yield service
        finally:
            service.terminate()


def span_names(bench: Bench, name: str) -> list[str]:
    exported = bench.folder / f"{name}.json"
    output_of(bench.binary, "export", bench.folder / f"{name}.ridge", "--out", exported)
    return [event.get("name") for event in json.loads(exported.read_text())["traceEvents"]]


def capture(bench: Bench, process: int, name: str) -> Json:
    out = bench.folder / f"{name}.ridge"
    return json_of(bench.binary, "capture", str(process), "--duration", "300ms", "--out", out)


def check_the_file_is_written_while_the_program_runs(bench: Bench) -> None:
    out = bench.folder / "window.ridge"
    with running(*bench.command("window", bench.case("serve"), "--range", "warm-up")) as service:
        start = time.monotonic()
        while not out.exists():
            assert time.monotonic() - start < 15 and service.poll() is None
            time.sleep(0.02)
        print(f"  written {time.monotonic() - start:.2f} s after the window")
        assert service.poll() is None
    assert span_names(bench, "window").count("work(long long)") == 100


def check_a_program_on_standby_is_captured_twice(bench: Bench) -> None:
    with running(bench.binary, "trace", "--standby", "--", *bench.case("serve")) as service:
        for name in ["first", "second"]:
            start = time.monotonic()
            report = capture(bench, service.pid, name)
            count, took = kernel_count(report), time.monotonic() - start
            print(f"  {count} kernels in {took:.2f} s; warnings: {report['warnings']}")
            assert 100 <= count <= 400 and report["environment"]["gpus"][0]["name"]
            assert "cudaGraphLaunch" in span_names(bench, name)
            assert not any("no GPU record" in warning for warning in report["warnings"])


def check_standby_does_not_slow_a_large_graph(bench: Bench) -> None:
    alone = step_ns(output_of(*bench.case("replay")))
    standing_by = step_ns(
        output_of(bench.binary, "trace", "--standby", "--", *bench.case("replay"))
    )
    print(f"  {alone / 1e3:.0f} µs a replay alone, and {standing_by / 1e3:.0f} µs on standby")
    assert standing_by < alone * 1.01


def check_a_capture_has_migrations_of_memory_from_before_it(bench: Bench) -> None:
    with running(bench.binary, "trace", "--standby", "--", *bench.case("migrate")) as service:
        for name in ["moved", "moved-again"]:
            capture(bench, service.pid, name)
            assert "Page migration HtoD" in span_names(bench, name)


def check_polls_the_context_and_migrations_are_recorded(bench: Bench) -> None:
    report = bench.trace("invisible", bench.case("invisible"))
    names = span_names(bench, "invisible")
    wanted = ["cudaStreamQuery", "cuDevicePrimaryCtxRetain"]
    wanted += ["Page migration HtoD", "Page migration DtoH"]
    counts = {name: names.count(name) for name in wanted}
    print(f"  {counts}; warnings: {report['warnings']}")
    assert all(counts.values()) and counts["cudaStreamQuery"] < 1000
