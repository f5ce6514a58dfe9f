//! A real runner with two emulated GPUs: which runs get which, and what a fault does.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use ridgeline_emulator::UUIDS;
use serde_json::{Value, json};

use crate::support::{Gate, Process, Server, eventually, script};

const VISIBLE: &str = "printenv CUDA_VISIBLE_DEVICES";

/// A server, and a runner that is labelled `lab` and whose GPUs fail as `mock_nvml.c` says.
fn host() -> (Server, Process) {
    host_of(Server::with_roofs(&["--no-runner"]))
}

fn host_of(server: Server) -> (Server, Process) {
    let folder = server.folder.path();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/server/support/mock_nvml.c");
    let mut compile = Command::new("cc");
    compile.args(["-shared", "-fPIC", source, "-o"]).arg(folder.join("libnvidia-ml.so.1"));
    assert!(compile.status().unwrap().success());
    let [(path, emulator), visible] = ridgeline_emulator::environment(2);
    let mut command = server.runner("host");
    command.args(["--label", "lab"]).envs([visible]).env("FAULTS", folder);
    command.env(path, format!("{}:{emulator}", folder.display()));
    command.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    command.env("RIDGELINE_CACHE", folder.join("cache"));
    let runner = server.start_runner("host", &mut command);
    server.listed_runner("host");
    (server, runner)
}

fn of_devices(server: &Server, field: &str) -> Vec<Value> {
    let runner = server.listed_runner("host");
    runner["devices"].as_array().unwrap().iter().map(|device| device[field].clone()).collect()
}

#[test]
fn a_run_holds_and_sees_exactly_the_gpus_that_it_asks_for() {
    let (server, _runner) = host();
    let [one, both] = ["one", "both"].map(|name| Gate::new(server.folder.path(), name));
    let first = server.submit(&one.config("device = 'cuda:1'", VISIBLE));
    assert_eq!(one.reached(1), "1");
    let wide = server.submit(&both.config("requires = {count = 2, labels = 'lab'}", VISIBLE));
    let later = server.submit(&script("device = 'cuda:0'", "true"));
    let waiting_for = server.admin.run(&wide)["waiting_for"].take();
    assert!(waiting_for.as_str().unwrap().contains("2 free GPUs on one host"), "{waiting_for}");

    one.open();
    assert_eq!(server.environment(&first)["gpus"][0]["uuid"], UUIDS[1]);
    assert!(["0,1", "1,0"].contains(&&*both.reached(1)));
    assert_eq!(of_devices(&server, "run"), [json!(wide), json!(wide), Value::Null]);
    assert_eq!(server.admin.run(&later)["status"], "queued");
    both.open();
    assert_eq!(server.environment(&wide)["gpus"].as_array().unwrap().len(), 2);
    server.admin.wait_for(&later, "succeeded");
}

#[test]
fn a_stopping_runner_does_not_pass_its_run_to_its_other_gpu() {
    let (server, mut runner) = host();
    let gate = Gate::new(server.folder.path(), "gate");
    let id = server.submit(&gate.config("device = 'cuda'", "true"));
    gate.reached(1);
    assert!(runner.stop(rustix::process::Signal::TERM).success());
    let run = server.admin.wait_for(&id, "queued");
    assert_eq!(run["attempts"], 1);
    assert!(run["waiting_for"].as_str().unwrap().starts_with("Its runner was stopped"), "{run}");
}

#[test]
fn neighbours_are_recorded_and_an_exclusive_run_has_none() {
    let (server, _runner) = host();
    let [long, alone] = ["long", "alone"].map(|name| Gate::new(server.folder.path(), name));
    let first = server.submit(&long.config("device = 'cpu'", "true"));
    long.reached(1);
    let short = server.submit(&script("device = 'cuda:1'", "true"));
    let beside = |run: &str, device| json!([{"run": run, "workload": "command", "device": device}]);
    assert_eq!(server.environment(&short)["neighbours"], beside(&first, "cpu"));

    let exclusive = server.submit(&alone.config("device = 'cuda:0'\nexclusive = true", "true"));
    let later = server.submit(&script("device = 'cuda:1'", "true"));
    long.open();
    assert_eq!(server.environment(&first)["neighbours"], beside(&short, "cuda:1"));
    alone.reached(1);
    assert_eq!(server.admin.run(&later)["status"], "queued");
    alone.open();
    let environment = server.environment(&exclusive);
    assert_eq!((&environment["exclusive"], &environment["neighbours"]), (&json!(true), &json!([])));
    assert_eq!(server.environment(&later)["neighbours"], json!([]));
}

#[test]
fn a_new_gpus_roofs_wait_until_no_other_process_uses_it() {
    let (server, _runner) = host_of(Server::with(&["--no-runner"]));
    let others = server.folder.path().join(format!("{}.pids", UUIDS[0]));
    fs::write(&others, std::process::id().to_string()).unwrap();
    let shared = server.submit(&script("device = 'cuda:0'", "true"));
    assert_eq!(server.environment(&shared)["gpus"][0]["other_processes"], 1);
    let warnings =
        server.admin.get(&format!("/runs/{shared}/report")).expect(200)["warnings"].take();
    assert!(warnings.to_string().contains("roofs were not measured"), "{warnings}");
    assert_eq!(of_devices(&server, "roofs")[0], json!([]));

    let is_measuring_roofs = |id: &str| {
        let progress = server.admin.run(id)["progress"].to_string();
        progress.contains("Measuring this device's roofs").then_some(())
    };
    fs::rename(&others, others.with_file_name(format!("{}.pids", UUIDS[1]))).unwrap();
    let asked = server.submit("workload = 'roofs'\ndevice = 'cuda:1'\nparams = {limit = 'fp32'}");
    eventually("the roofs that were asked for", || is_measuring_roofs(&asked));
    let alone = server.submit(&script("device = 'cuda:0'", "true"));
    eventually("the roofs of the free GPU", || is_measuring_roofs(&alone));
}

#[test]
fn first_roofs_are_not_kept_if_a_process_comes_while_they_are_measured() {
    let server = Server::with(&["--no-runner"]);
    // In place of the emulator's compiler. Its ids are a host's, as a container sees them.
    let compiler = server.folder.path().join("python3");
    let pids = compiler.with_file_name(format!("{}.pids", UUIDS[0]));
    let arrive = format!("#!/bin/sh\necho 9000001 9000002 > '{}'; exit 1", pids.display());
    fs::write(&compiler, arrive).unwrap();
    fs::set_permissions(&compiler, fs::Permissions::from_mode(0o755)).unwrap();
    let (server, _runner) = host_of(server);
    let warnings_on = |device: &str| {
        let id = server.submit(&script(&format!("device = '{device}'"), "true"));
        server.environment(&id);
        server.admin.get(&format!("/runs/{id}/report")).expect(200)["warnings"].to_string()
    };
    let (shared, alone) = (warnings_on("cuda:0"), warnings_on("cuda:1"));
    let (put_off, read) = ("roofs were not measured", "gave no roof");
    assert!(shared.contains(put_off) && !shared.contains(read), "{shared}");
    assert!(!alone.contains(put_off) && alone.contains(read), "{alone}");
}

#[test]
fn a_fatal_xid_or_an_uncorrected_error_drains_its_gpu_and_a_programs_fault_does_not() {
    let (server, _runner) = host();
    let file = |gpu: usize, kind| server.folder.path().join(format!("{}.{kind}", UUIDS[gpu]));
    let cause = |xid: u32| {
        let fail = format!("echo {xid} >> {}", file(0, "xid").display());
        server.submit(&script("device = 'cuda:0'", &fail))
    };
    let [_, fatal, next] = [31, 79, 13].map(cause);
    assert_eq!(server.environment(&fatal)["gpus"][0]["xid_errors"], json!([79]));
    let drains = of_devices(&server, "drain");
    assert_eq!(drains[0]["reason"], "The driver reported Xid 79 (the GPU fell off the bus).");
    assert_eq!([&drains[0]["by"], &drains[1], &drains[2]], [&Value::Null; 3]);
    assert!(server.admin.run(&next)["waiting_for"].as_str().unwrap().ends_with("are drained."));

    fs::write(file(1, "ecc"), "2").unwrap();
    let reason = eventually("the idle GPU to drain", || {
        of_devices(&server, "drain")[1]["reason"].as_str().map(str::to_owned)
    });
    assert_eq!(reason, "The driver reported 2 uncorrected ECC errors.");

    let resume =
        format!("/runners/{}/resume", server.listed_runner("host")["id"].as_str().unwrap());
    assert!(server.admin.post(&resume, []).expect(200)["devices"][0]["drain"].is_object());
    for device in ["cuda:1", UUIDS[0]] {
        server.admin.post(&format!("{resume}?device={device}"), []).expect(200);
    }
    server.admin.wait_for(&next, "succeeded");
    assert_eq!(of_devices(&server, "drain"), vec![Value::Null; 3]);
}
