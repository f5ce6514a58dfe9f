//! Findings about the machine and its settings.

use ridgeline_model::trace::{CounterKind, HostMemory, SpanKind};
use ridgeline_model::{Cause, DeviceKind, Gpu, Measurement, PcieLink, Report, Slurm};

use crate::sketch::{Sketch, found, micros, report, run_of, saying};

fn link(generation: u32, width: u32) -> Option<PcieLink> {
    Some(PcieLink { generation, width })
}

/// An upload of 4 ms and a kernel, on a sound GPU that `spoil` changes.
fn on_gpu(spoil: impl FnOnce(&mut Gpu)) -> Report {
    let mut sketch = Sketch::new();
    sketch.upload(HostMemory::Pinned, 1 << 20, 0..4_000);
    sketch.kernel("work", 4_005..100_000);
    let mut gpu = Gpu {
        pcie: link(5, 16),
        max_pcie: link(5, 16),
        confidential_computing: Some(false),
        corrected_ecc_errors: Some(0),
        uncorrected_ecc_errors: Some(0),
        other_processes: Some(0),
        ..Gpu::default()
    };
    spoil(&mut gpu);
    let mut recording = sketch.recording();
    recording.environment.gpus.push(gpu);
    report(&recording)
}

#[test]
fn a_sound_gpu_has_no_findings() {
    assert_eq!(on_gpu(|_| {}).findings, []);
}

#[test]
fn a_narrowed_link_costs_its_share_of_the_exposed_copies() {
    let report = on_gpu(|gpu| gpu.pcie = link(4, 8));
    assert_eq!(
        saying(&report, Cause::PcieLink, &["PCIe 4 ×8", "25%"]).gain_ns,
        Some(micros(3_000))
    );
}

#[test]
fn a_narrowed_link_is_charged_only_with_the_copies_of_its_own_host() {
    let finding = |narrowed: u32, busy: u32| {
        let mut sketch = Sketch::new();
        sketch.upload(HostMemory::Pinned, 1 << 20, 0..4_000);
        sketch.kernel("work", 4_005..100_000);
        let mut recording = sketch.recording();
        recording.trace.hosts.resize(2, None);
        recording.trace.devices[0].host = busy;
        for host in [0, 1] {
            let pcie = if host == narrowed { link(4, 8) } else { link(5, 16) };
            let gpu = Gpu { host, pcie, max_pcie: link(5, 16), ..Gpu::default() };
            recording.environment.gpus.push(gpu);
        }
        let report = report(&recording);
        found(&report, Cause::PcieLink).map(|it| (it.device.clone().unwrap(), it.gain_ns))
    };
    assert_eq!(finding(1, 1), Some(("1:0".to_owned(), Some(micros(3_000)))));
    assert_eq!(finding(0, 1), None);
}

#[test]
fn a_link_that_was_read_while_the_card_was_idle_is_no_fault() {
    let is_fault = |fill: fn(&mut Sketch)| {
        let mut sketch = Sketch::new();
        fill(&mut sketch);
        let mut recording = sketch.recording();
        let gpu = Gpu { pcie: link(1, 8), max_pcie: link(4, 16), ..Gpu::default() };
        recording.environment.gpus.push(gpu);
        found(&report(&recording), Cause::PcieLink).is_some()
    };
    assert!(!is_fault(|sketch| sketch.counter(CounterKind::GpuUtilization, [(0, 0.0), (9, 3.0)])));
    assert!(is_fault(|sketch| sketch.counter(CounterKind::GpuUtilization, [(0, 0.0), (9, 90.0)])));
    // That link cannot carry 20 GB/s.
    assert!(!is_fault(|sketch| sketch.upload(HostMemory::Pinned, 20_000_000, 0..1_000)));
    assert!(is_fault(|sketch| sketch.upload(HostMemory::Pinned, 1_500_000, 0..1_000)));
}

#[test]
fn a_fault_ranks_above_a_finding_that_would_gain_nothing() {
    let mut sketch = Sketch::new();
    sketch.upload(HostMemory::Pageable, 1 << 20, 0..4_000);
    sketch.kernel("work", 4_005..100_000);
    let mut recording = sketch.recording();
    let (pcie, max_pcie) = (link(4, 8), link(5, 16));
    recording.environment.gpus.push(Gpu { pcie, max_pcie, xid_errors: vec![79], ..Gpu::default() });
    let findings = report(&recording).findings;
    let [.., fault, link] = &findings[..] else { panic!("{findings:?}") };
    assert_eq!((fault.cause, link.cause), (Cause::XidError, Cause::PcieLink));
    assert_eq!(link.gain_ns, Some(micros(0)));
}

#[test]
fn errors_come_with_their_meaning() {
    let report = on_gpu(|gpu| gpu.xid_errors = vec![79, 31, 79]);
    assert!(
        saying(&report, Cause::XidError, &["not mapped) and Xid 79 (the GPU fell off"])
            .remedy
            .contains("drained")
    );
    saying(
        &on_gpu(|gpu| gpu.corrected_ecc_errors = Some(3)),
        Cause::EccErrors,
        &["3 corrected", "unaffected"],
    );
    saying(
        &on_gpu(|gpu| gpu.uncorrected_ecc_errors = Some(1)),
        Cause::EccErrors,
        &["may be wrong"],
    );
}

#[test]
fn neighbours_and_encryption_are_said() {
    saying(&on_gpu(|gpu| gpu.other_processes = Some(2)), Cause::SharedGpu, &["2 other processes"]);
    let report = on_gpu(|gpu| gpu.confidential_computing = Some(true));
    saying(&report, Cause::ConfidentialComputing, &["encryption", "4.00 ms"]);
}

/// A kernel of 100 ms whose second half runs at `clock` for these `reasons`.
fn throttled(reasons: u32, clock: f64) -> Report {
    let mut sketch = Sketch::new();
    sketch.kernel("work", 0..100_000);
    sketch.counter(
        CounterKind::ThrottleReasons,
        [(0, 0.0), (50_000, reasons.into()), (100_000, 0.0)],
    );
    sketch.counter(CounterKind::SmClock, [(0, 2e9), (50_000, clock), (100_000, 2e9)]);
    sketch.report()
}

#[test]
fn heat_costs_the_kernels_what_it_takes_from_the_clock() {
    let report = throttled(0x20, 1.5e9);
    let finding =
        saying(&report, Cause::Throttling, &["thermal", "1.50 GHz of a possible 2.00 GHz"]);
    assert_eq!(finding.gain_ns, Some(micros(12_500)));
}

#[test]
fn a_power_cap_promises_no_gain_and_idling_is_not_throttling() {
    assert_eq!(saying(&throttled(0x04, 1.7e9), Cause::Throttling, &["power cap"]).gain_ns, None);
    assert_eq!(saying(&throttled(0x05, 1.7e9), Cause::Throttling, &["power cap"]).gain_ns, None);
    assert_eq!(throttled(0x04, 1.99e9).findings, []);
    assert_eq!(throttled(0x01, 0.3e9).findings, []);
}

#[test]
fn a_cards_own_limits_are_named_and_promise_no_gain() {
    let report = throttled(0x600, 1.7e9);
    let finding = saying(&report, Cause::Throttling, &["board limit and reliability limit"]);
    assert_eq!(finding.gain_ns, None);
    assert_eq!(throttled(0x400, 1.99e9).findings, []);
    saying(&throttled(0x800, 1.7e9), Cause::Throttling, &["an unknown reason"]);
}

/// A launching thread and a helper that each wait for a CPU half the time.
fn taking_turns(mask: &[u32]) -> ridgeline_model::Recording {
    let mut sketch = Sketch::new();
    sketch.kernel("first", 0..2_000);
    sketch.kernel("second", 18_000..20_000);
    let turns = [
        ("main", SpanKind::Runnable, SpanKind::Running),
        ("helper", SpanKind::Running, SpanKind::Runnable),
    ];
    for (name, early, late) in turns {
        sketch.on(name).state(early, 0..10_000);
        sketch.state(late, 10_000..20_000);
        sketch.builder.trace[sketch.thread].affinity = Some(mask.to_vec());
    }
    let mut recording = sketch.recording();
    recording.environment.host.affinity = Some((0..16).collect());
    recording
}

#[test]
fn threads_that_inherited_a_pin_are_crowded_though_the_process_is_not() {
    let pinned = report(&taking_turns(&[3]));
    let finding =
        saying(&pinned, Cause::CpuAffinity, &["2 busy threads", "1 CPU of the affinity mask"]);
    assert_eq!(finding.gain_ns, Some(micros(10_000)));
    assert_eq!(found(&report(&taking_turns(&[3, 4])), Cause::CpuAffinity), None);
}

#[test]
fn a_built_in_workload_on_the_cpu_is_crowded_only_by_threads_that_its_config_asks_for() {
    let is_crowded = |workload: &str, device, threads: Option<i64>| {
        let mut recording = taking_turns(&[3]);
        recording.header = run_of(workload);
        recording.environment.device = Some(device);
        let params = threads.iter().map(|count| ("threads".to_owned(), (*count).into())).collect();
        recording.measurements = vec![Measurement { params, ..Measurement::default() }];
        found(&report(&recording), Cause::CpuAffinity).is_some()
    };
    assert!(!is_crowded("groth16", DeviceKind::Cpu, None));
    assert!(!is_crowded("transfer", DeviceKind::Cpu, Some(0)));
    assert!(is_crowded("transfer", DeviceKind::Cpu, Some(8)));
    assert!(is_crowded("command", DeviceKind::Cpu, None));
    assert!(is_crowded("groth16", DeviceKind::Cuda, None));
}

#[test]
fn threads_that_never_meet_are_not_counted_together() {
    let mut sketch = Sketch::new();
    sketch.kernel("long", 0..20_000);
    for (name, at) in [("a", 0), ("b", 0), ("c", 10_000), ("d", 10_000)] {
        sketch.on(name).state(SpanKind::Runnable, at..at + 5_000);
        sketch.state(SpanKind::Running, at + 5_000..at + 10_000);
    }
    let mut recording = sketch.recording();
    recording.environment.host.affinity = Some(vec![0]);
    saying(&report(&recording), Cause::CpuAffinity, &["2 busy threads"]);
}

#[test]
fn a_quota_binds_whatever_the_mask_and_slurm_changes_the_remedy() {
    let mut recording = taking_turns(&[0, 1, 2, 3]);
    recording.environment.host.cpu_quota = Some(1.0);
    recording.environment.slurm = Some(Slurm::default());
    let report = report(&recording);
    assert!(
        saying(&report, Cause::CpuAffinity, &["cgroup's quota"]).remedy.contains("--cpus-per-task")
    );
}

#[test]
fn one_cpu_is_too_few_even_with_no_samples() {
    for (cpus, count) in [(1, 1), (8, 0)] {
        let mut recording = Sketch::new().recording();
        recording.environment.gpus.push(Gpu::default());
        recording.environment.slurm = Some(Slurm { cpus: Some(cpus), ..Slurm::default() });
        assert_eq!(report(&recording).findings.len(), count);
    }
}
