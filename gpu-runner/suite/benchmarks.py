"""The benchmarks and users' own kernels: right answers, and the speeds that they aim at."""

import sys

import cluster
from cluster import Cluster
from reports import (
    EXAMPLES,
    PROGRAMS,
    case_of,
    cases,
    gpu_count,
    is_h100,
    metrics,
    output_of,
    share_of_memory_roof,
    show,
    time_of,
)

set_up = cluster.start

# Within this, two timings of one operation are level.
NOISE = 1.01
# A tile that TMA never delivers is waited for without end, in every format.
GEMM_TIMEOUT_S = 20
FAULTY_KERNEL = """
__global__ void plain(int* out, int mode) { out[threadIdx.x] = 1; }
__global__ void faulty(int* out, int mode) {
    if (mode == 1) out[1ull << 40] = 1;
    while (mode == 2) *(volatile int*)out = 0;
    out[threadIdx.x + (mode == 3)] = MACRO;
}
"""


def check_the_best_reduction_is_level_with_pytorch_and_at_the_memory_roof(cluster: Cluster) -> None:
    report = cluster.measure("reduction")
    (best,) = [case for case in cases(report) if case["best"]]
    share = share_of_memory_roof(report, best["bytes"], best["time_ns"])
    theirs = float(output_of(sys.executable, PROGRAMS / "torch_sum.py", str(int(best["bytes"]))))
    print(f"  {best['label']} is at {share:.1%} of the roof; PyTorch takes {theirs / 1e3:,.1f} us")
    assert time_of(report, step="interleaved") > 2 * best["time_ns"]
    if is_h100(report):
        assert share >= 0.95 and best["time_ns"] <= NOISE * theirs


def check_a_padded_transpose_reaches_85_percent_of_a_copy(cluster: Cluster) -> None:
    report = cluster.measure("transpose")
    padded = case_of(report, step="padded")
    assert padded["best"]
    assert not is_h100(report) or metrics(padded)["Share of a copy"] >= 85


def check_sums_and_transposes_are_right_at_awkward_sizes(cluster: Cluster) -> None:
    cluster.measure("reduction", max_noise=20, sweep={"bytes": [4, 40_000_012]})
    cluster.measure("transpose", max_noise=20, params={"rows": 1000, "columns": 77})


def check_every_gemm_step_is_right_and_a_share_of_cublaslt(cluster: Cluster) -> None:
    report = cluster.measure("gemm", timeout=GEMM_TIMEOUT_S, params={"precision": "bf16"})
    timed = [case for case in cases(report) if case["time_ns"]]
    assert all(metrics(case)["Share of cuBLASLt"] > 0 for case in timed)
    times = [time_of(report, step=step) for step in ("mma", "registers", "tiled", "naive")]
    assert times == sorted(times)
    assert not is_h100(report) or len(timed) == 7


def check_gemm_has_each_formats_error(cluster: Cluster) -> None:
    # About a third of a unit in the last place of the factors; in the first two, what sums add.
    errors = {"fp64": 1e-14, "fp32": 1e-5, "tf32": 5e-4, "fp16": 5e-4, "bf16": 4e-3, "fp8": 6e-2}
    sweep = {"precision": list(errors), "step": ["registers", "mma", "wgmma", "tma", "cublaslt"]}
    report = cluster.measure("gemm", timeout=GEMM_TIMEOUT_S, max_noise=2, sweep=sweep)
    timed = [case for case in cases(report) if case["time_ns"]]
    for case in timed:
        most = errors[case["params"]["precision"]]
        assert most / 100 < metrics(case)["Error"] < most, case["label"]
    assert not is_h100(report) or len(timed) == 24


def check_reads_slow_down_with_their_pattern_and_working_set(cluster: Cluster) -> None:
    small, middle, large = 16 << 10, 4 << 20, 1 << 30
    sweep = {
        "pattern": ["coalesced", "strided", "scattered", "chase"],
        "bytes": [small, middle, large],
    }
    report = cluster.measure("access", max_noise=2, sweep=sweep)
    coalesced = time_of(report, pattern="coalesced", bytes=large)
    for pattern in ("strided", "scattered"):
        assert time_of(report, pattern=pattern, bytes=large) > 4 * coalesced
    l1, l2, memory = (time_of(report, pattern="chase", bytes=n) for n in (small, middle, large))
    assert 2 * l1 < l2 < memory


def check_32_paths_cost_many_times_one_and_sorting_undoes_it(cluster: Cluster) -> None:
    report = cluster.measure("divergence", sweep={"paths": [1, 32]})
    one = time_of(report, order="unsorted", paths=1)
    assert time_of(report, order="unsorted", paths=32) > 16 * one
    assert time_of(report, order="sorted", paths=32) < 1.25 * one


def check_streams_hide_copies_behind_kernels(cluster: Cluster) -> None:
    report = cluster.measure("overlap", sweep={"streams": [1, 4]})
    assert time_of(report, streams=4) < 0.75 * time_of(report, streams=1)


def check_a_call_returns_before_its_work_is_done_and_a_graph_is_cheaper(cluster: Cluster) -> None:
    report = cluster.measure("launch")
    for operation in ("kernel", "graph", "h2d", "d2h", "d2d"):
        returned = time_of(report, operation=operation, until="return")
        assert returned < time_of(report, operation=operation, until="completion")
    graph, stream = (time_of(report, operation=it, until="return") for it in ("graph", "stream"))
    assert graph < stream


def check_a_helper_thread_is_slow_on_one_cpu_and_the_mask_is_blamed(cluster: Cluster) -> None:
    report = cluster.measure("sync")
    slow = case_of(report, wait="helper", cpus=1)
    assert slow["time_ns"] > 1.5 * time_of(report, wait="helper", cpus=4)
    (finding,) = [finding for finding in report["findings"] if finding["cause"] == "cpu_affinity"]
    print(f"  {finding['summary']}")
    assert cases(report)[finding["measurement"]] == slow


def check_a_copy_between_gpus_is_verified_or_skipped_with_the_reason(cluster: Cluster) -> None:
    sweep = {"direction": ["d2d", "p2p"]}
    gpus = gpu_count()
    requires = {"count": min(gpus, 2)}
    report = cluster.measure("transfer", requires=requires, params={"bytes": 10**8}, sweep=sweep)
    _, between = cases(report)
    assert between["verified"] if gpus > 1 else "needs two" in between["reason"]


def check_the_tuning_example_marks_its_fastest_case(cluster: Cluster) -> None:
    text = b"repeats = 1\n" + (EXAMPLES / "kernel-tuning.toml").read_bytes()
    report = show(cluster.report(cluster.request("/runs", text)["id"]))
    assert all(case["verified"] for case in cases(report)), report["warnings"]
    fastest = min(cases(report), key=lambda case: case["time_ns"])
    assert [case for case in cases(report) if case["best"]] == [fastest]
    assert len(report["roofline"]["points"]) == len(cases(report))


def check_each_fault_of_a_kernel_costs_one_case(cluster: Cluster) -> None:
    params = {"source": FAULTY_KERNEL, "kernel": "faulty", "reference": "plain", "grid": 1}
    faults = [(1, "1"), (2, "1"), (3, "1"), (0, "2"), (0, "missing"), (0, "1")]
    run = cluster.submit(
        workload="kernel",
        repeats=1,
        timeout=4,
        params=params | {"args": ["out: i32[block]", "mode: i32 = MODE"]},
        sweep={"defines": [{"MODE": mode, "MACRO": macro} for mode, macro in faults]},
    )
    *failed, last = cases(show(cluster.report(run)))
    reasons = ["ILLEGAL_ADDRESS", "timeout", "past the end", "is 2", "line 6 of the source"]
    assert all(part in case["reason"] for part, case in zip(reasons, failed, strict=True))
    assert last["verified"]
