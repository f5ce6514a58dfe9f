//! A launching thread that waits for other threads and processes.

use ridgeline_model::Cause;
use ridgeline_model::trace::SpanKind;

use crate::culprits::{MS, first, steps};
use crate::sketch::Sketch;

#[test]
fn a_lock_is_blamed_on_what_its_holder_ran() {
    let report = steps("k", |sketch, times| {
        sketch.state(SpanKind::BlockedOnFutex, times.clone());
        sketch.running(&["main a.cpp:3", "submit a.cpp:14"], times.clone());
        sketch.on("logger").state(SpanKind::Running, times.clone());
        sketch.running(&["flush_log a.cpp:60"], times);
    });
    let finding = first(&report, Cause::LockWait, "flush_log", 60);
    assert!(finding.summary.contains("in `submit` (a.cpp:14)"), "{}", finding.summary);
}

#[test]
fn a_frameworks_launching_thread_waits_for_what_the_main_thread_does() {
    let mut sketch = Sketch::new();
    for start in (0..10).map(|step| step * 10 * MS) {
        sketch.on("dispatcher").kernel("loop_add_fusion", start..start + 2 * MS);
        sketch.state(SpanKind::BlockedOnFutex, start..start + 10 * MS - 5);
        sketch.running(&["run /x/site-packages/jaxlib/pool.cc:1"], start..start + 10 * MS);
        // The main thread has its process's id, and makes no call of its own.
        sketch.on("1").running(&["make_batch train.py:16"], start..start + 10 * MS);
    }
    first(&sketch.report(), Cause::HostWork, "make_batch", 16);
}

#[test]
fn a_pool_of_launching_threads_has_the_gain_that_one_would() {
    let mut sketch = Sketch::new();
    for step in 0..400 {
        let start = step * 10 * MS;
        sketch.on(&format!("pool {}", step % 200)).kernel("loop_add_fusion", start..start + 2 * MS);
        for at in (start..start + 10 * MS).step_by(500) {
            sketch.on("1").host(SpanKind::Range, "lookup", at..at + 400);
        }
    }
    sketch.on("1").running(&["make_batch train.py:16"], 0..4000 * MS);
    for thread in 0..200 {
        sketch.on(&format!("pool {thread}"));
        sketch.running(&["run /x/site-packages/jaxlib/pool.cc:1"], 0..4000 * MS);
        sketch.state(SpanKind::BlockedOnFutex, 0..4000 * MS);
    }
    let report = sketch.report();
    let gain = first(&report, Cause::HostWork, "make_batch", 16).gain_ns.unwrap();
    assert!(gain.share_of(report.devices[0].span_ns) > 0.75, "{gain}");
}

#[test]
fn waiting_for_the_drivers_own_thread_does_not_tie_a_gain_to_its_sleep() {
    let mut sketch = Sketch::new();
    sketch.on("driver").running(&["poll /usr/lib/libc.so.6:0"], 0..500 * MS);
    for start in (0..10).map(|step| step * 50 * MS) {
        let (lock, launch) = (start + 40 * MS, start + 45 * MS);
        sketch.on("driver").state(SpanKind::Sleeping, start..lock);
        sketch.state(SpanKind::Running, lock..launch);
        sketch.on("1").running(&["prepare train.py:4"], start..start + 50 * MS);
        sketch.state(SpanKind::BlockedOnFutex, lock..launch - 5);
        sketch.kernel("k", launch..start + 50 * MS);
    }
    let report = sketch.report();
    let gain = first(&report, Cause::HostWork, "prepare", 4).gain_ns.unwrap();
    assert!(gain.share_of(report.devices[0].span_ns) > 0.7, "{gain}");
}

#[test]
fn a_consumer_with_no_work_is_told_so_whatever_its_idle_neighbours_do() {
    for (state, wait) in [
        (SpanKind::BlockedOnFutex, "get queue.py:171"),
        (SpanKind::BlockedOnIo, "accept4 /usr/lib/libc.so.6:0"),
        (SpanKind::BlockedOnIo, "read /usr/lib/libc.so.6:0"),
    ] {
        let report = steps("k", |sketch, times| {
            sketch.state(state, times.clone());
            sketch.running(&["serve server.py:8", wait], times.clone());
            sketch.on("acceptor").state(SpanKind::Sleeping, times.clone());
            sketch.running(&["listen server.py:30", "select selectors.py:1"], times);
        });
        assert!(first(&report, Cause::NoWork, "serve", 8).remedy.contains("requests"));
        assert!(report.headline.contains("Waiting for work"), "{}", report.headline);
    }
}

#[test]
fn a_wait_for_a_producer_is_that_threads_or_processes_host_work() {
    for producer in ["thread", "process"] {
        let report = steps("k", |sketch, times| {
            sketch.state(SpanKind::BlockedOnFutex, times.clone());
            sketch.running(&["main score.py:28", "wait threading.py:355"], times.clone());
            sketch.on("handler").state(SpanKind::Sleeping, times.clone());
            sketch.running(&["_handle_workers multiprocessing/pool.py:522"], times.clone());
            let sketch = if producer == "thread" { sketch.on("2") } else { sketch.in_process("2") };
            sketch.state(SpanKind::Running, times.clone());
            sketch.running(&["fingerprint score.py:18"], times);
        });
        let finding = first(&report, Cause::HostWork, "fingerprint", 18);
        let waited = format!("waited in `main` (score.py:28) for another {producer}.");
        assert!(finding.summary.contains(&waited), "{}", finding.summary);
        assert!(finding.gain_ns.unwrap().share_of(report.devices[0].span_ns) > 0.6);
    }
}

#[test]
fn a_wait_for_a_queue_in_a_loaders_range_stays_data_loading() {
    let report = steps("k", |sketch, times| {
        sketch.host(SpanKind::Range, "enumerate(DataLoader)#next", times.clone());
        sketch.running(&["main a.py:28", "get queue.py:171"], times);
    });
    first(&report, Cause::DataLoading, "main", 28);
}

#[test]
fn reading_a_disk_is_host_work_on_the_launching_thread_and_on_a_producer() {
    for reader in ["main", "reader"] {
        let report = steps("k", |sketch, times| {
            if reader != "main" {
                sketch.state(SpanKind::BlockedOnFutex, times.clone());
                sketch.running(&["main a.py:28", "get queue.py:171"], times.clone());
            }
            let wait = sketch.on(reader).state(SpanKind::BlockedOnIo, times.clone());
            sketch.builder.trace[wait].name = sketch.builder.intern(SpanKind::ON_DISK);
            sketch.running(&["load a.py:5", "read /usr/lib/libc.so.6:0"], times);
        });
        first(&report, Cause::HostWork, "load", 5);
    }
}

#[test]
fn a_librarys_threads_work_for_the_line_that_waits_for_them() {
    let report = steps("k", |sketch, times| {
        sketch.state(SpanKind::BlockedOnFutex, times.clone());
        sketch.running(&["tokenize a.py:16", "Condvar::wait /rustc/x/condvar.rs:1"], times.clone());
        sketch.on("rayon").state(SpanKind::Running, times.clone());
        sketch.running(&["split /x/site-packages/tokenizers/lib.rs:1"], times);
    });
    first(&report, Cause::HostWork, "tokenize", 16);
}

#[test]
fn a_client_that_waits_for_an_answer_is_no_idle_server() {
    let report = steps("k", |sketch, times| {
        sketch.state(SpanKind::Sleeping, times.clone());
        let client = ["getresponse /usr/lib/python3/http/client.py:1", "readinto socket.py:7"];
        sketch.running(&["report train.py:25", client[0], client[1]], times);
    });
    assert!(first(&report, Cause::HostWork, "report", 25).remedy.contains("to answer"));
}

#[test]
fn brief_waits_for_a_lock_do_not_tie_a_gain_to_the_producer_that_it_fixes() {
    let report = steps("k", |sketch, times| {
        let lock = times.end - 2 * MS;
        sketch.state(SpanKind::BlockedOnFutex, times.start..lock);
        sketch.running(&["main score.py:28", "get queue.py:171"], times.start..lock);
        sketch.host(SpanKind::LockWait, "log", lock..times.end);
        sketch.on("reader").state(SpanKind::Running, times.start..times.start + 65 * MS);
        sketch.running(&["unpack score.py:18"], times.start..times.start + 65 * MS);
    });
    let gain = first(&report, Cause::HostWork, "unpack", 18).gain_ns.unwrap();
    assert!(gain.share_of(report.devices[0].span_ns) > 0.6, "{gain}");
}

#[test]
fn a_thread_for_each_step_is_found_although_sampling_sees_one_long_wait() {
    let mut sketch = Sketch::new();
    sketch.on("main").state(SpanKind::BlockedOnFutex, 0..3000 * MS);
    sketch.running(&["main a.cpp:25"], 0..3000 * MS);
    for (step, start) in (0..300).map(|step| (step, step * 10 * MS)) {
        sketch.on(&format!("task {step}")).state(SpanKind::Running, start..start + 9 * MS);
        sketch.running(&["generate a.cpp:16"], start..start + 9 * MS);
        sketch.on("main").kernel("k", start + 9 * MS..start + 12 * MS);
    }
    let report = sketch.report();
    assert_eq!(first(&report, Cause::LockWait, "generate", 16).culprits.len(), 1);
}

#[test]
fn a_frameworks_thread_whose_waits_are_too_short_to_sample_shares_the_cost_of_launching() {
    let mut sketch = Sketch::new();
    for start in (0..100).map(|at| at * 400) {
        sketch.on("1").kernel("loop_add_fusion", start..start + 3);
        sketch.on("uploader").kernel("convert", start + 300..start + 303);
    }
    sketch.running(&["run /x/site-packages/jaxlib/pool.cc:1"], 0..40 * MS);
    let dispatch = "PjitFunction_tp_vectorcall /x/site-packages/jaxlib/pjit.cc:1";
    sketch.on("1").running(&["integrate a.py:17", dispatch], 0..40 * MS);
    first(&sketch.report(), Cause::LaunchOverhead, "integrate", 17);
}

/// Spins through a range, with a third of the samples in the atomic load.
fn spin(sketch: &mut Sketch, line: &str, times: std::ops::Range<i64>) {
    let load = "std::__atomic_base<int>::load /usr/include/c++/13/bits/atomic_base.h:505";
    sketch.state(SpanKind::Running, times.clone());
    sketch.running(&[line], times.start..times.start + 30 * MS);
    sketch.running(&[line, load], times.start + 30 * MS..times.end);
}

#[test]
fn a_busy_wait_is_blamed_on_the_thread_that_it_waits_for() {
    let report = steps("k", |sketch, times| {
        spin(sketch, "main a.cpp:33", times.clone());
        spin(sketch.on("other consumer"), "consume a.cpp:50", times.clone());
        sketch.on("reader").state(SpanKind::Running, times.clone());
        sketch.running(&["decompress a.cpp:18"], times);
    });
    let summary = &first(&report, Cause::HostWork, "decompress", 18).summary;
    assert!(summary.contains("waited in `main` (a.cpp:33) for another thread"), "{summary}");
}

#[test]
fn atomic_loads_with_nobody_to_wait_for_are_the_threads_own_work() {
    let report = steps("k", |sketch, times| {
        spin(sketch, "sum_counters a.cpp:9", times.clone());
        spin(sketch.on("helper"), "sum_counters a.cpp:9", times);
    });
    let summary = &first(&report, Cause::HostWork, "sum_counters", 9).summary;
    assert!(!summary.contains("waited"), "{summary}");
}

#[test]
fn a_stream_that_a_callback_holds_names_the_callbacks_code() {
    let mut sketch = Sketch::new();
    for step in 0..10 {
        let (queued, start) = (step * 20, MS + step * 50 * MS);
        let call = sketch.on("main").call("cudaLaunchKernel", queued..queued + 5);
        sketch.work(SpanKind::Kernel, "k", Some(call), start..start + 10 * MS);
        sketch.call("cudaLaunchHostFunc", queued + 10..queued + 15);
        let stack = ["0x306d90 /usr/lib/libcuda.so.580:0", "verify a.cu:18"];
        sketch.on("driver").running(&stack, start + 10 * MS..start + 50 * MS);
    }
    sketch.on("logger").running(&["flush a.cu:70"], 0..500 * MS);
    assert_eq!(first(&sketch.report(), Cause::Dependency, "verify", 18).culprits.len(), 1);
}
