use ridgeline_model::trace::{EdgeKind, HostMemory, SpanKind};
use ridgeline_model::{DeviceKind, Nanos, Trace};
use ridgeline_tracer::{Capture, DeviceWork, Event, Journal};

use super::*;

/// Reads `events` with the window 100..200. Text 0 is a kernel's name and text 1 a call's.
fn read(events: &[Event], gpus: &[Device]) -> (Trace, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let session = Session::create(folder.path(), &Capture::default()).unwrap();
    let mut journal = Journal::new(session.clone());
    journal.intern(b"_Z4tickv");
    journal.intern(b"cudaLaunchKernel");
    events.iter().for_each(|event| journal.write(event));
    let window = Window { origin: 100, captured: 100..200 };
    let mut builder = TraceBuilder::default();
    let notes = add_to(&mut builder, &session, &window, gpus, &mut Stacks::default()).unwrap();
    (builder.finish(), notes.warnings())
}

fn work(start: i64, end: i64, correlation: u32) -> DeviceWork {
    DeviceWork { start, end, correlation, ..DeviceWork::default() }
}

fn kernel(work: DeviceWork) -> Event {
    Event::Kernel {
        work,
        name: 0,
        grid: [4, 1, 1],
        block: [32, 1, 1],
        registers: 16,
        shared_bytes: 0,
    }
}

fn call(start: i64, correlation: u32) -> Event {
    Event::Call { thread: 1, start, end: start + 5, name: 1, correlation, stack: 0 }
}

#[test]
fn work_queued_in_the_window_is_kept_and_linked_even_if_it_ran_later() {
    let events = [kernel(work(300, 310, 1)), call(190, 1), call(210, 2), kernel(work(310, 320, 2))];
    let (trace, warnings) = read(&events, &[]);
    let [call, kernel] = &trace.spans[..] else {
        panic!("{:?}", trace.spans);
    };
    assert_eq!((trace.name(kernel), kernel.start), ("tick()", Nanos(200)));
    assert_eq!(&trace[kernel.launch.unwrap()], call);
    assert_eq!(trace.detail(kernel).unwrap().shape.unwrap().blocks(), 4);
    assert!(warnings.is_empty());
}

#[test]
fn a_copy_says_what_host_memory_it_touched() {
    let copy =
        Event::Copy { work: work(110, 120, 1), direction: 2, source: 3, destination: 1, bytes: 64 };
    let (trace, _) = read(&[copy], &[]);
    assert_eq!(trace.name(&trace.spans[0]), "Memcpy DtoH (Device -> Pageable)");
    let transfer = trace.detail(&trace.spans[0]).unwrap().transfer.unwrap();
    assert_eq!(transfer.host_memory, Some(HostMemory::Pageable));
}

#[test]
fn a_gpu_gets_its_number_on_the_host_and_not_the_one_in_the_process() {
    let gpu = Device {
        kind: DeviceKind::Cuda,
        ordinal: 3,
        name: String::new(),
        uuid: "GPU-abababab-abab-abab-abab-abababababab".to_owned(),
        memory_bytes: None,
    };
    let described = Event::Device { device: 0, uuid: [0xab; 16], name: 1, sm_count: 132 };
    let (trace, _) = read(&[kernel(work(110, 120, 1)), described], &[gpu]);
    assert_eq!((trace.devices[0].ordinal, trace.devices[0].sm_count), (3, Some(132)));
}

#[test]
fn all_that_a_crash_lost_is_counted() {
    let events = [
        Event::RangeStart { thread: 1, time: 150, id: 1, name: 1 },
        kernel(work(0, 0, 1)),
        Event::Dropped { count: 1200 },
    ];
    let (trace, warnings) = read(&events, &[]);
    let spans: Vec<_> = trace.spans.iter().map(|span| (span.kind, span.end)).collect();
    assert_eq!(spans, [(SpanKind::Range, Nanos(100))]);
    let counts = ["1,200 records", "1 device operation", "1 NVTX range"];
    assert_eq!(warnings.len(), counts.len());
    assert!(warnings.iter().zip(counts).all(|(warning, count)| warning.contains(count)));
}

#[test]
fn a_stream_that_waits_for_an_event_is_linked_to_the_work_before_its_record() {
    let events = [
        Event::StreamWait { correlation: 3, stream: 2, event: 9 },
        kernel(DeviceWork { stream: 2, ..work(170, 180, 4) }),
        Event::EventRecord { correlation: 2, stream: 1, event: 9 },
        kernel(DeviceWork { stream: 1, ..work(120, 168, 1) }),
    ];
    let calls = [call(110, 1), call(120, 2), call(130, 3), call(140, 4)];
    let (trace, _) = read(&[events, calls].concat(), &[]);
    let [edge] = trace.edges[..] else { panic!("{:?}", trace.edges) };
    let starts = [edge.from, edge.call.unwrap(), edge.to].map(|id| trace[id].start.0);
    assert_eq!(starts, [20, 30, 70]);
}

#[test]
fn a_graphs_kernels_are_tied_to_their_capture_and_to_the_nodes_that_they_follow() {
    let captured = [
        Event::GraphNode { node: 1, correlation: 1 },
        call(100, 1),
        Event::GraphNode { node: 3, correlation: 2 },
        // Node 2 is empty.
        Event::GraphDependency { node: 2, after: 1 },
        Event::GraphDependency { node: 3, after: 2 },
        call(110, 2),
        Event::GraphClone { node: 11, original: 1 },
        Event::GraphClone { node: 13, original: 3 },
        call(120, 3),
        kernel(DeviceWork { stream: 1, node: 11, ..work(130, 140, 3) }),
        kernel(DeviceWork { stream: 2, node: 13, ..work(170, 180, 3) }),
    ];
    let (trace, _) = read(&captured, &[]);
    let edges =
        trace.edges.iter().map(|it| (trace[it.from].start.0, trace[it.to].start.0, it.kind));
    let expected =
        [(0, 30, EdgeKind::Capture), (10, 70, EdgeKind::Capture), (30, 70, EdgeKind::GraphNode)];
    assert_eq!(Vec::from_iter(edges), expected);
}

#[test]
fn a_calls_cost_is_the_mean_of_what_the_tracer_timed() {
    let costs = [Event::Cost { calls: 3, time: 900 }, Event::Cost { calls: 1, time: 1100 }];
    let costs = [&costs[..], &[]].map(|events| read(events, &[]).0.processes[0].call_cost);
    assert_eq!(costs, [Some(Nanos(500)), None]);
}
