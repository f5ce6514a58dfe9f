"""The built-in workloads and the measuring loop, through a server and a separate runner."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable

import cluster
from cluster import Cluster, children_of, wait_for
from reports import PROGRAMS, Json, cases, is_h100, json_of, output_of, rate, show

set_up = cluster.start

# What an H100 with HBM3 must reach, in bytes or operations a second. Other cards are not judged.
H100_ROOFS = {"memory": 3000e9, "fp32": 64e12, "bf16": 750e12}
UPLOAD_BYTES = 256 << 20
# Takes the GPU on reading a line, and holds it to the end of its input.
GUEST = "import torch; print(); input(); torch.ones(1).cuda(); print(); open(0).read()"


def stall_share(report: Json, cause: str) -> float:
    (device,) = report["devices"]
    stalls = [stall["ns"] for stall in device["stalls"] if stall["cause"] == cause]
    return float(sum(stalls) / device["span_ns"])


def check_roofs_are_verified_and_reach_the_cards_limits(cluster: Cluster) -> None:
    report = cluster.measure("roofs", repeats=3)
    timed = [case for case in cases(report) if case["time_ns"]]
    rates = {case["params"]["limit"]: rate(case) for case in timed}
    assert len(report["roofline"]["roofs"]) == len(rates)
    assert rates["l2"] > rates["memory"]
    (gpu,) = report["environment"]["gpus"]
    assert all(gpu[fact] for fact in ("sm_clock_mhz", "power_limit_watts", "pcie")), gpu
    if is_h100(report):
        assert all(rates[limit] >= least for limit, least in H100_ROOFS.items()), rates


def check_pinned_uploads_are_within_five_percent_of_pytorchs(cluster: Cluster) -> None:
    report = cluster.run(workload="transfer", params={"memory": "pinned", "bytes": UPLOAD_BYTES})
    ours = rate(cases(report)[0])
    theirs = float(output_of(sys.executable, PROGRAMS / "torch_upload.py", str(UPLOAD_BYTES)))
    print(f"  {ours / 1e9:.1f} GB/s, and {theirs / 1e9:.1f} GB/s in PyTorch")
    assert abs(ours / theirs - 1) <= 0.05


def check_pageable_uploads_fall_as_threads_compete_and_are_blamed(cluster: Cluster) -> None:
    cpus = len(os.sched_getaffinity(0))
    report = cluster.run(
        workload="transfer",
        repeats=1,
        params={"memory": "pageable", "bytes": "64MiB"},
        sweep={"threads": [0, cpus // 2, 2 * cpus]},
    )
    show(report)
    alone, beside_some, beside_many = map(rate, cases(report))
    assert alone > beside_some > beside_many and beside_many < 0.7 * alone
    assert stall_share(report, "pageable_transfer") > 0.8, report["devices"]
    assert report["findings"][0]["cause"] == "memory_contention", report["findings"]


def check_every_kind_of_copy_is_right_from_one_byte_up(cluster: Cluster) -> None:
    sweep = {
        "direction": ["h2d", "d2h", "d2d"],
        "memory": ["pageable", "pinned"],
        "bytes": [1, 1_000_003],
    }
    for case in cases(cluster.run(workload="transfer", repeats=1, max_noise=5, sweep=sweep)):
        staged = case["params"]["memory"] == "pageable" and case["params"]["direction"] != "d2d"
        assert case["clock"] == ("host" if staged else "device"), case


def check_ntt_equals_arkworks_at_every_size(cluster: Cluster) -> None:
    sweep = {
        "curve": ["bls12-381", "bn254"],
        "transform": ["forward", "inverse", "coset", "coset-inverse"],
        "log_size": list(range(1, 21)),
    }
    report = cluster.run(workload="ntt", repeats=1, max_noise=5, sweep=sweep)
    assert len(cases(report)) == 160


def check_a_large_ntt_is_near_its_roof_with_a_busy_timeline(cluster: Cluster) -> None:
    sweep = {"transform": ["forward", "coset-inverse"], "order": ["natural", "bit-reversed"]}
    report = cluster.run(workload="ntt", repeats=1, params={"log_size": 22}, sweep=sweep)
    show(report)
    assert all(0.5 < point["share"] < 1 for point in report["roofline"]["points"])
    # The traced pass saw the kernels themselves, and none of the harness's work between cases.
    assert report["warnings"] == []
    assert "ntt_forward_pass" in [kernel["name"] for kernel in report["kernels"]]
    (device,) = report["devices"]
    assert device["kernel_ns"] > 0.95 * device["span_ns"], device


def check_cold_mode_slows_a_copy_that_fits_in_l2(cluster: Cluster) -> None:
    params = {"direction": "d2d", "bytes": "8MiB"}
    warm, cold = (
        cases(cluster.run(workload="transfer", repeats=1, cold=flush, params=params))[0]["time_ns"]
        for flush in (False, True)
    )
    print(f"  {warm / 1e3:.1f} us warm, {cold / 1e3:.1f} us cold")
    assert cold > 1.1 * warm


def check_a_timeout_or_a_lack_of_memory_costs_one_case(cluster: Cluster) -> None:
    params, sweep = {"memory": "pageable"}, {"bytes": ["12GiB", "1TiB", "4KiB"]}
    run = cluster.submit(workload="transfer", repeats=1, timeout=2, params=params, sweep=sweep)
    slow, huge, small = cases(cluster.report(run))
    assert (slow["status"], slow["time_ns"]) == ("failed", None) and "timeout" in slow["reason"]
    assert huge["status"] == "skipped" and "memory" in huge["reason"], huge
    assert small["verified"]


def check_a_crash_costs_one_case(cluster: Cluster) -> None:
    run = cluster.submit(workload="ntt", repeats=1, sweep={"log_size": [26, 10]})

    def first_case_has_begun() -> bool:
        progress = cluster.request(f"/runs/{run}")["progress"]
        return bool(progress and "log_size=26" in progress["message"])

    wait_for("the first case", first_case_has_begun, seconds=60)
    (child,) = children_of(cluster.runner_pid)
    os.kill(child, signal.SIGABRT)
    crashed, after = cases(cluster.report(run))
    assert crashed["status"] == "failed" and "SIGABRT" in crashed["reason"], crashed
    assert after["verified"]


def check_without_cupti_the_timeline_comes_from_events(cluster: Cluster) -> None:
    empty = cluster.folder / "empty-libraries"
    empty.mkdir()
    for name in ("libcupti.so", "libcupti.so.12", "libcupti.so.13"):
        subprocess.check_call(["cc", "-shared", "-x", "c", os.devnull, "-o", empty / name])
    paths = filter(None, [str(empty), os.environ.get("LD_LIBRARY_PATH")])
    config = cluster.folder / "events.json"
    params = {"memory": "pageable", "bytes": "16MiB"}
    config.write_text(json.dumps({"workload": "transfer", "repeats": 1, "params": params}))
    report = json_of(cluster.binary, "run", config, LD_LIBRARY_PATH=os.pathsep.join(paths))
    print(f"  {report['warnings']}")
    assert any("CUDA events" in warning for warning in report["warnings"])
    assert stall_share(report, "pageable_transfer") > 0.8, report["devices"]


def check_a_new_cards_roofs_wait_until_it_is_free(cluster: Cluster) -> None:
    config, pipe = cluster.folder / "first.json", subprocess.PIPE
    config.write_text(json.dumps({"workload": "ntt", "repeats": 1, "params": {"log_size": 20}}))

    def run(meanwhile: Callable[[], None] | None = None) -> tuple[list[Json], list[str]]:
        """The measured roofs and the causes of the findings, with a cache that starts empty."""
        command = [str(cluster.binary), "run", "--json", str(config)]
        variables = os.environ | {"RIDGELINE_CACHE": f"{config}.cache"}
        with subprocess.Popen(command, stdout=pipe, env=variables) as process:
            if meanwhile:
                wait_for("the roofs' process", lambda: children_of(process.pid))
                meanwhile()
            report = json.loads(process.communicate()[0])
        roofs = [roof for roof in report["roofline"]["roofs"] if roof["origin"] == "measured"]
        print(f"  {len(roofs)} roofs. {report['headline']} {report['warnings']}")
        return roofs, [finding["cause"] for finding in report["findings"]]

    with subprocess.Popen([sys.executable, "-uc", GUEST], stdin=pipe, stdout=pipe) as guest:
        assert guest.stdout and guest.stdout.readline(), "PyTorch did not start"

        def arrive() -> None:
            assert guest.stdin and guest.stdout
            os.write(guest.stdin.fileno(), b"\n")
            assert guest.stdout.readline(), "PyTorch did not reach the GPU"

        for roofs, causes in (run(meanwhile=arrive), run()):
            assert not roofs and "shared_gpu" in causes, (roofs, causes)
    roofs, causes = run()
    assert roofs and "shared_gpu" not in causes, (roofs, causes)
