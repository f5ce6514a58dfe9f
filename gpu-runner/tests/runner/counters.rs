//! `counters = true`, on the emulated GPU and under a stand-in for `ncu` whose figures are made up.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use ridgeline_analysis::{Options, analyze};
use ridgeline_model::{Arithmetic, CaseKernel, Cause, Metric, Recording, WorkOrigin};

use crate::support::{Machine, said};

const NTT: &str = "workload = 'ntt'\ndevice = 'cuda'\nrepeats = 1\nmax_noise = 50\ncounters = true\n\
                   [sweep]\nlog_size = [3, 4]";

/// A bank conflict on the second line of a source that was never a file.
const SOURCE_PAGE: &str = r##""File Path","/where/it/ran/source.cu"
"Function Name","fill"
"Line No","Source","Address","Source","# Samples","L1 Wavefronts Shared","L1 Wavefronts Shared Ideal"
"2","<Unable to open source file>","-","-","9","64","2"
"","","0x7f10","      LDS R4, [R1]","9","64","2"
"##;

/// Two launches of a strided kernel and one of a short one, as the details page has them.
fn profile() -> String {
    let mut csv =
        "==PROF== Connected\n\"ID\",\"Process ID\",\"Kernel Name\",\"Block Size\",\"Grid Size\",\
                   \"CC\",\"Metric Name\",\"Metric Unit\",\"Metric Value\"\n"
            .to_owned();
    for (id, (kernel, time)) in [("tail", 500), ("gather", 900), ("gather", 900)].iter().enumerate()
    {
        for (metric, unit, value) in [
            ("gpu__time_duration.sum", "ns", *time),
            ("dram__bytes.sum", "byte", 1000),
            ("sm__sass_thread_inst_executed_op_ffma_pred_on.sum", "inst", 50),
            ("sm__warps_active.avg.pct_of_peak_sustained_active", "%", *time / 100),
            ("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", "sector", 320),
            ("l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", "", 10),
            ("smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.ratio", "byte/sector", 4),
            ("l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", "", 310),
            ("l1tex__data_pipe_lsu_wavefronts_mem_shared.sum", "", 320),
            ("launch__registers_per_thread", "register/thread", 128),
            ("launch__shared_mem_per_block_static", "byte/block", 4096),
            ("launch__shared_mem_per_block_dynamic", "byte/block", 0),
        ] {
            csv += &format!(
                "\"{id}\",\"1\",\"{kernel}\",\"(256, 1, 1)\",\"(8, 1, 1)\",\"8.0\",\"{metric}\",\"{unit}\",\"{value}\"\n"
            );
        }
    }
    csv
}

/// Runs a config with an `ncu` that answers so, and gives the arguments of each of its calls too.
fn record(config: &str, answer: &str) -> (Recording, Vec<String>) {
    let machine = Machine::emulated(1);
    fs::create_dir(machine.path("bin")).unwrap();
    fs::write(machine.path("bin/answer"), answer).unwrap();
    fs::write(machine.path("bin/source"), SOURCE_PAGE).unwrap();
    fs::write(machine.path("bin/ncu"), include_str!("stand_in_ncu.sh")).unwrap();
    fs::set_permissions(machine.path("bin/ncu"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", machine.path("bin").display(), std::env::var("PATH").unwrap());
    let output = machine.command(config).env("PATH", path).output().unwrap();
    assert!(output.status.success(), "{}", said(&output));
    let calls = fs::read_to_string(machine.path("bin/calls")).unwrap_or_default();
    (machine.recording(), calls.lines().map(str::to_owned).collect())
}

fn about_counters(recording: &Recording) -> Vec<&String> {
    recording.warnings.iter().filter(|warning| warning.contains("ount")).collect()
}

#[test]
fn a_python_callable_is_counted_in_its_own_process() {
    let config = "workload = 'python'\nrepeats = 1\nmax_noise = 100\ncounters = true\n[params]\n\
                  source = 'def make(): return int'\nfunction = 'make'\ntrace = false";
    let (recording, calls) = record(config, &profile());
    assert!(matches!(&calls[..], [call] if call.contains("python3 ")), "{calls:?}");
    assert_eq!(recording.measurements[0].counted.unwrap().bytes, Some(3000.0));
}

#[test]
fn a_case_gets_the_sum_of_its_kernels_work_and_the_findings_of_the_longest() {
    let (recording, calls) = record(NTT, &profile());
    assert_eq!(about_counters(&recording), [""; 0]);
    assert_eq!(calls.len(), 2);
    for part in ["--clock-control none", "--profile-from-start off", "tensor_src_fp16.sum"] {
        assert!(calls.iter().all(|call| call.contains(part)), "{calls:?}");
    }
    let report = analyze(&recording, &Options::default());
    let case = &report.measurements[0];
    let counted = case.counted.unwrap();
    assert_eq!((counted.operations, counted.bytes), (Some(300.0), Some(3000.0)));
    assert_eq!((case.work.origin, case.verified), (WorkOrigin::Modelled, Some(true)));
    assert_eq!(case.metric(Metric::ACHIEVED_OCCUPANCY), Some(9.0));
    let occupancy = |it: &CaseKernel| it.kernel.counter(Metric::ACHIEVED_OCCUPANCY).unwrap().value;
    assert_eq!(case.kernels.iter().map(occupancy).collect::<Vec<_>>(), [9.0, 5.0]);
    assert_eq!(case.kernels[0].occupancy.unwrap().label(), "25% (registers)");
    for cause in [Cause::UncoalescedAccess, Cause::BankConflicts] {
        assert!(report.findings.iter().any(|finding| finding.cause == cause), "{cause:?}");
    }
    assert!(
        report.roofline.points[0].summary.contains("bytes are counted, its operations modelled")
    );
}

#[test]
fn an_own_kernel_is_counted_by_line_too_and_keeps_its_source_as_it_was_written() {
    let source = "extern \"C\" __global__ void fill(int* out) {\n    out[threadIdx.x] = N;\n}\n";
    let config = format!(
        "workload = 'kernel'\nrepeats = 1\nmax_noise = 100\ncounters = true\n[params]\n\
         source = '''{source}'''\nkernel = 'fill'\nargs = ['out: i32[block]']\nblock = 32\n\
         grid = 1\ndefines = {{ N = 2 }}"
    );
    let (recording, calls) = record(&config, &profile());
    assert_eq!(about_counters(&recording), [""; 0]);
    assert!(calls[1].contains("--clock-control none") && calls[1].contains("SourceCounters"));
    let file = &recording.measurements[0].listings[0].files[0];
    assert_eq!(file.name, "source.cu");
    assert!(file.lines.iter().filter_map(|it| it.text.as_deref()).eq(source.lines()), "{file:?}");
    let report = analyze(&recording, &Options::default());
    let conflicts = report.findings.iter().find(|it| it.cause == Cause::BankConflicts).unwrap();
    assert!(conflicts.summary.contains("`source.cu:2` has 32-way"), "{}", conflicts.summary);
    let printed = ridgeline_terminal::print::report(&report);
    assert!(printed.contains("32-way bank conflict   out[threadIdx.x] = N;"), "{printed}");
}

#[test]
fn kernels_of_different_precisions_are_not_summed_under_one_label() {
    let in_double = |line: &str| match line.contains("tail") {
        true => line.replace("ffma", "dfma") + "\n",
        false => line.to_owned() + "\n",
    };
    let config = NTT.replace("[3, 4]", "[3]");
    let (recording, _) = record(&config, &profile().lines().map(in_double).collect::<String>());
    let counted = recording.measurements[0].counted.unwrap();
    assert_eq!((counted.operations, counted.arithmetic), (Some(200.0), Some(Arithmetic::Fp32)));
}

#[test]
fn a_commands_kernels_become_cases_under_its_filter() {
    let config = "workload = 'command'\ndevice = 'cuda'\nrepeats = 1\ncounters = true\n[params]\n\
                  command = ['sh', '-c', 'test \"$MODE\" = \"a b\"']\nenv = { MODE = 'a b' }\ntrace = false\n\
                  kernel_filter = 'gather|tail'\ncounted_launches = 3";
    let (recording, calls) = record(config, &profile());
    let names: Vec<_> = recording.measurements.iter().map(|case| &*case.name).collect();
    assert_eq!(names, ["wall time", "tail", "gather"], "{:?}", recording.warnings);
    assert_eq!(recording.measurements[2].work.origin, WorkOrigin::Counted);
    let wanted = ["--clock-control none", "--kernel-name regex:gather|tail --launch-count 3"];
    assert!(wanted.iter().all(|part| calls[0].contains(part)), "{calls:?}");
    assert!(about_counters(&recording)[0].contains("stopped at `counted_launches`"));
}

#[test]
fn a_profiler_that_is_refused_or_fails_costs_a_warning_and_no_timing() {
    for (answer, warned, warnings_and_calls) in [
        (
            "==ERROR== ERR_NVGPUCTRPERM - The user does not have permission",
            "does not permit",
            (1, 1),
        ),
        ("==WARNING== No kernels were profiled.", "No kernels were profiled", (1, 2)),
        ("==ERROR== Failed to prepare kernel", "Failed to prepare kernel", (2, 2)),
    ] {
        let (recording, calls) = record(NTT, answer);
        let about = about_counters(&recording);
        assert!(about.iter().all(|warning| warning.contains(warned)), "{about:?}");
        assert_eq!((about.len(), calls.len()), warnings_and_calls);
        let cases = &recording.measurements;
        assert!(cases.iter().all(|case| case.verified == Some(true) && case.counted.is_none()));
    }
}

#[test]
fn with_no_profiler_or_no_gpu_the_run_says_so_and_stands() {
    let on_cpu = Machine::with_known_roofs().record(&NTT.replace("cuda", "cpu"));
    assert!(about_counters(&on_cpu)[0].contains("ran on the CPU"));
    let is_installed = ["/usr/local/cuda", "/opt/cuda", "/usr"]
        .iter()
        .any(|root| fs::exists(format!("{root}/bin/ncu")).unwrap());
    if is_installed {
        return eprintln!("skipped: this machine's own `ncu` would be found");
    }
    let machine = Machine::emulated(1);
    let mut command = machine.command(NTT);
    command.env("PATH", "/usr/bin:/bin").env_remove("CUDA_HOME").env_remove("CONDA_PREFIX");
    assert!(command.output().unwrap().status.success());
    assert_eq!(about_counters(&machine.recording()).len(), 1);
    assert!(about_counters(&machine.recording())[0].contains("`ncu` was not found"));
}
