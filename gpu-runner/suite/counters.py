"""Counters against the workloads' models, occupancy against the driver's, and `doctor`."""

import json
import sys

import cluster
from cluster import Cluster
from reports import Json, cases, json_of, share_of_memory_roof

set_up = cluster.start

AGREEMENT = 0.05
SM_THROUGHPUT = "sm__throughput.avg.pct_of_peak_sustained_elapsed"
ACHIEVED_OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active"
# Large beside L2, which keeps the last of what a kernel writes from reaching memory.
SQUARE = {"rows": 16384, "columns": 16384}
# The built-in kernels run out of registers before shared memory. This one is limited by its launch.
RESERVING = {
    "source": """
        __global__ void fill(int* out) { out[threadIdx.x] = 1; }
        __global__ void plain(int* out) { out[threadIdx.x] = 1; }
    """,
    "kernel": "fill",
    "reference": "plain",
    "args": ["out: i32[block]"],
    "grid": 1,
}
# Without padding, a column of the tile lies in one bank.
PLANTED = {
    "source": """\
__global__ void flip(float* out, const float* in) {
    __shared__ float tile[32][32 + PAD];
    const int x = blockIdx.x % 128 * 32, y = blockIdx.x / 128 * 32;
    const int column = threadIdx.x % 32, row = threadIdx.x / 32;
    tile[row][column] = in[(y + row) * 4096 + x + column];
    __syncthreads();
    const float value = tile[column][row];
    out[(x + row) * 4096 + y + column] = value;
}

__global__ void plain(float* out, const float* in) {
    const int i = blockIdx.x * 1024 + threadIdx.x;
    const float value = in[i % 4096 * 4096 + i / 4096];
    out[i] = value;
}
""",
    "reference": "plain",
    "args": ["out: f32[4096 * 4096]", "in: f32[4096 * 4096] = random"],
    "block": 1024,
    "grid": 128 * 128,
    "bytes": 8 * 4096 * 4096,
}
TORCH_PRODUCT = """
import torch
a = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16)
(a @ a).sum().item()
"""


def counted(cluster: Cluster, workload: str, params: Json, sweep: Json) -> Json:
    report = cluster.run(
        workload=workload, repeats=1, max_noise=5, counters=True, params=params, sweep=sweep
    )
    assert not [text for text in report["warnings"] if "counters" in text], report["warnings"]
    return report


def assert_agrees(case: Json) -> None:
    for amount in ("operations", "bytes"):
        if modelled := case["work"][amount]:
            share = case["counted"][amount] / modelled
            print(f"  {case['label']}: counted {amount} are {share:.1%} of the model's")
            assert abs(share - 1) <= AGREEMENT


def blamed(report: Json, cause: str) -> list[str]:
    positions = [found["measurement"] for found in report["findings"] if found["cause"] == cause]
    return [cases(report)[position]["label"] for position in positions]


def check_a_reductions_model_agrees_with_the_counters(cluster: Cluster) -> None:
    report = counted(cluster, "reduction", {}, {"step": ["many", "shuffle"]})
    for case in cases(report):
        assert_agrees(case)
        assert all(kernel["counters"] for kernel in case["kernels"]), case["kernels"]
    best = report["roofline"]["points"][-1]
    assert (best["origin"], best["bound"]) == ("counted", "memory"), best


def check_a_transposes_model_agrees_and_its_faults_are_found(cluster: Cluster) -> None:
    report = counted(cluster, "transpose", SQUARE, {"step": ["naive", "tiled", "padded"]})
    for case in cases(report)[1:]:
        assert_agrees(case)
    assert blamed(report, "uncoalesced_access") == ["transpose step=naive"], report["findings"]
    assert blamed(report, "bank_conflicts") == ["transpose step=tiled"], report["findings"]
    assert not any("other case" in found["summary"] for found in report["findings"][:2])


def check_a_planted_bank_conflict_is_marked_at_its_line(cluster: Cluster) -> None:
    def marked(case: Json, fault: str) -> list[tuple[int, float]]:
        assert case["lines"] and all(line["text"] for line in case["lines"]), case["lines"]
        return [(line["line"], line[fault]["factor"]) for line in case["lines"] if line[fault]]

    report = counted(cluster, "kernel", PLANTED | {"kernel": "flip"}, {"defines": {"PAD": [0, 1]}})
    conflicted, padded = cases(report)
    assert marked(conflicted, "bank_conflicts") == [(7, 32)], conflicted["lines"]
    assert marked(padded, "bank_conflicts") == [], padded["lines"]
    assert marked(conflicted, "uncoalesced") == marked(padded, "uncoalesced") == []
    (found,) = [it for it in report["findings"] if it["cause"] == "bank_conflicts"]
    assert "`source.cu:7`" in found["summary"], found

    params = PLANTED | {"kernel": "plain", "reference": "flip", "defines": {"PAD": 0}}
    (strided,) = cases(counted(cluster, "kernel", params, {}))
    assert marked(strided, "uncoalesced") == [(13, 8)], strided["lines"]


def check_coalesced_reads_agree_and_strided_ones_are_found(cluster: Cluster) -> None:
    report = counted(cluster, "access", {"bytes": "1GiB"}, {"pattern": ["coalesced", "strided"]})
    assert_agrees(cases(report)[0])
    assert blamed(report, "uncoalesced_access") == ["access pattern=strided"], report["findings"]


def check_the_provers_kernels_are_held_by_arithmetic_and_spill_nothing(cluster: Cluster) -> None:
    curves = {"curve": ["bn254", "bls12-381"]}
    sweeps = {"msm": curves | {"group": ["g1", "g2"]}, "ntt": curves}
    reports = [counted(cluster, name, {"log_size": 22}, sweep) for name, sweep in sweeps.items()]
    found = [(case, report) for report in reports for case in cases(report)]
    shares = []
    for case, report in found:
        traffic = share_of_memory_roof(report, case["counted"]["bytes"], case["time_ns"])
        longest = {it["name"]: it["value"] for it in case["kernels"][0]["counters"]}
        unit, warps = longest[SM_THROUGHPUT], longest[ACHIEVED_OCCUPANCY]
        figures = f"SM throughput {unit:.1f}%, occupancy {warps:.1f}%, memory {traffic:.1%}"
        print(f"  {case['label']}: {figures}")
        shares.append((unit / 100, traffic))
    assert all(unit > 0.7 and traffic < 0.5 for unit, traffic in shares)
    assert {kernel["spill_bytes"] for case, _ in found for kernel in case["kernels"]} == {0}


def check_a_programs_product_is_counted_on_tensor_cores(cluster: Cluster) -> None:
    params = {
        "command": [sys.executable, "-c", TORCH_PRODUCT],
        "trace": False,
        "kernel_filter": "gemm|nvjet|Kernel2",
    }
    run = cluster.submit(workload="command", repeats=1, counters=True, params=params)
    report = cluster.report(run)
    assert len(cases(report)) == 2, ([case["name"] for case in cases(report)], report["warnings"])
    _wall_time, product = cases(report)
    share = product["flops"] / (2 * 4096**3)
    print(f"  {product['name']}: counted FLOPs are {share:.1%} of 2n^3")
    # Tiles that overhang the matrix are computed too.
    assert product["work"]["arithmetic"] == "bf16" and 1 <= share <= 1.1


def check_occupancy_equals_the_drivers(cluster: Cluster) -> None:
    sweeps: list[tuple[str, Json, Json]] = [
        ("reduction", {"bytes": "16MiB", "step": "shuffle"}, {"block": [64, 256, 1024]}),
        ("transpose", {"step": "padded"}, {"tile": [32, 96], "block_rows": [2, 32]}),
        ("ntt", {"log_size": 18}, {"transform": ["forward", "coset-inverse"]}),
        ("kernel", RESERVING, {"shared": ["40000", "70000"]}),
    ]
    limiters = set()
    for workload, params, sweep in sweeps:
        report = cluster.run(workload=workload, repeats=1, max_noise=5, params=params, sweep=sweep)
        for case in cases(report):
            assert case["kernels"], report["warnings"]
            for kernel in case["kernels"]:
                ours, drivers = kernel["occupancy"], kernel["stated_blocks_per_sm"]
                print(f"  {case['label']}, {kernel['name']}: {ours}; the driver says {drivers}")
                # Where the two differ, the report takes the driver's figure and says "other".
                assert ours["blocks_per_sm"] == drivers and ours["limiter"] != "other"
                assert kernel["spill_bytes"] is not None
                limiters.add(ours["limiter"])
    assert {"warps", "shared_memory"} <= limiters, limiters


def check_doctor_renews_the_roofs_and_then_finds_them_again(cluster: Cluster) -> None:
    cache = cluster.folder / "doctor-cache"

    def doctor(*flags: str) -> dict[str, Json]:
        command = ("doctor", "--device", "cuda:0", *flags)
        found = json_of(cluster.binary, *command, RIDGELINE_CACHE=str(cache))
        return {it["name"]: it for it in found["software"] + found["devices"][0]["checks"]}

    renewed, checks = doctor("--renew"), doctor()
    for check in (renewed | checks).values():
        print(f"  {check['status']:7} {check['name']}: {check['summary']}")
    assert {"Toolkit", "PCIe link", "Power limit", "ECC", "Affinity"} <= checks.keys()
    for name in ("Driver", "NVRTC", "CUPTI", "cuBLASLt", "NVML", "Memory roof", "FP32 roof"):
        assert checks[name]["status"] == "ok", checks[name]
    assert "of the earlier" in checks["Memory roof"]["summary"]
    (kept,) = (cache / "roofs").iterdir()
    rates = {roof["limit"].get("bandwidth"): roof["rate"] for roof in json.loads(kept.read_text())}
    assert rates["l1"] > rates["l2"] > rates["memory"]
