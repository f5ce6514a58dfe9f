use super::SyncCall::*;
use super::*;
use crate::trace::{SpanKind, TraceBuilder};
use crate::{Nanos, TimeRange};

enum Made {
    Launch(&'static str, u32),
    Sync(&'static str, SyncCall),
    /// Work of the graph that was launched so many places earlier.
    Node(&'static str, u32, u64),
}
use Made::*;

/// Each edge of a program as "from>to". Its records arrive last first.
fn edges(program: &[Made], roles: &[(u32, StreamRole)]) -> Vec<String> {
    let mut builder = TraceBuilder::default();
    let (process, device) = (builder.process(0, "1"), builder.device(0, 0));
    let thread = builder.track(process, TrackKind::Thread, "1");
    for (id, made) in program.iter().enumerate().rev() {
        let (id, at) = (id as u64, Nanos(id as i64 * 10));
        let (Launch(name, _) | Sync(name, _) | Node(name, ..)) = made;
        let range = TimeRange::new(at, at + Nanos(1));
        let call = builder.span(thread, SpanKind::Api, name, range);
        builder.correlate_call(process, id, call);
        match made {
            Sync(_, sync) => builder.synchronize(process, id, *sync),
            Launch(_, stream) | Node(_, stream, _) => {
                let id = if let Node(.., back) = made { id - back } else { id };
                let track =
                    builder.track(process, TrackKind::Stream { device }, &stream.to_string());
                let work = builder.span(track, SpanKind::Kernel, name, range.shifted(Nanos(2)));
                builder.correlate_work(process, id, work);
            }
        }
    }
    roles.iter().for_each(|(stream, role)| builder.stream_role(process, *stream, *role));
    let trace = builder.finish();
    let name = |id: SpanId| trace.name(&trace[id]);
    trace.edges.iter().map(|edge| format!("{}>{}", name(edge.from), name(edge.to))).collect()
}

#[test]
fn a_wait_is_for_the_work_before_the_events_latest_record() {
    let program = [
        Launch("a", 1),
        Sync("", Record { stream: 1, event: 9 }),
        Launch("b", 1),
        Sync("", Record { stream: 1, event: 9 }),
        Launch("c", 1),
        Sync("", StreamWait { stream: 2, event: 9 }),
        Launch("d", 2),
        Launch("e", 2),
        Sync("event", EventSync { event: 9 }),
        Sync("stream", StreamSync { stream: 1 }),
    ];
    assert_eq!(edges(&program, &[]), ["b>d", "b>event", "c>stream"]);
}

#[test]
fn a_stream_with_no_work_passes_its_waits_on() {
    let program = [
        Launch("a", 1),
        Sync("", Record { stream: 1, event: 1 }),
        Sync("", StreamWait { stream: 2, event: 1 }),
        Sync("", Record { stream: 2, event: 2 }),
        Sync("", StreamWait { stream: 3, event: 2 }),
        Sync("", StreamWait { stream: 3, event: 404 }),
        Launch("b", 3),
    ];
    assert_eq!(edges(&program, &[]), ["a>b"]);
}

#[test]
fn only_blocking_streams_take_turns_with_the_default_stream() {
    let program = [
        Launch("a", 1),
        Launch("free", 2),
        Launch("default", 7),
        Launch("b", 1),
        Launch("c", 1),
        Launch("free", 2),
    ];
    let roles = [(7, StreamRole::Legacy), (1, StreamRole::Blocking)];
    assert_eq!(edges(&program, &roles), ["a>default", "default>b"]);
}

#[test]
fn a_graphs_branch_runs_between_the_earlier_and_the_later_work_of_its_stream() {
    let program = [
        Launch("before", 1),
        Sync("", GraphLaunch { stream: 1 }),
        Node("first", 2, 1),
        Node("second", 2, 2),
        Node("beside", 1, 3),
        Launch("after", 1),
    ];
    assert_eq!(edges(&program, &[]), ["before>first", "second>after"]);
}
