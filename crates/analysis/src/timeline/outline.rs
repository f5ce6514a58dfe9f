//! The order and the names of a trace's groups and tracks. No name holds a host's name, because
//! share links show them.

use std::collections::BTreeMap;

use ridgeline_model::Trace;
use ridgeline_model::trace::{CounterKind, DeviceId, ProcessId, TrackId, TrackKind};

/// A pool's threads wake now and then. Awake for less than this share, they explain no stall.
const QUIET_SHARE: f64 = 0.1;

/// What a group lists.
pub(super) enum Member {
    /// A track, and what it is called here.
    Track(TrackId, String),
    /// A counter, by position.
    Counter(usize),
}

/// The GPUs by host and number.
pub(super) fn devices(trace: &Trace) -> Vec<DeviceId> {
    let mut devices: Vec<DeviceId> = (0..trace.devices.len()).map(DeviceId::new).collect();
    devices.sort_by_key(|device| (trace[*device].host, trace[*device].ordinal));
    devices
}

/// Each GPU's streams, each process's threads and counters, each GPU's counters, the other
/// counters, and last the threads that never ran, of which a pool can have dozens. Some groups may be empty.
pub(super) fn groups(trace: &Trace) -> Vec<(String, Vec<Member>)> {
    let usage = Usage::by_track(trace);
    let (mut streams, mut threads) = tracks_by_owner(trace, &usage);
    let mut telemetry: BTreeMap<DeviceId, Vec<Member>> = BTreeMap::new();
    let mut others = Vec::new();
    let mut counters: Vec<_> = trace.counters.iter().enumerate().collect();
    // Throttling explains the other readings, so it leads them.
    counters.sort_by_key(|(_, counter)| counter.kind != CounterKind::ThrottleReasons);
    for (at, counter) in counters {
        let members = match (counter.device, counter.process) {
            (Some(device), _) => telemetry.entry(device).or_default(),
            (None, Some(process)) => threads.entry(process).or_default(),
            (None, None) => &mut others,
        };
        members.push(Member::Counter(at));
    }

    let mut groups = Vec::new();
    for device in devices(trace) {
        let tracks = streams.remove(&device).unwrap_or_default();
        let model = trace[device].name.as_ref();
        let model = model.map_or_else(String::new, |name| format!(" · {name}"));
        let name = format!("{} streams{model}", trace[device].label());
        groups.push((name, stream_members(trace, &tracks)));
    }
    let mut processes: Vec<_> = threads.into_iter().collect();
    processes.sort_by_key(|(process, _)| (trace[*process].host, trace[*process].rank));
    let mut idle_groups = Vec::new();
    for (name, (_, members)) in process_names(trace, &processes).into_iter().zip(processes) {
        let (idle, active) = members.into_iter().partition(|member| match member {
            Member::Track(id, _) => !usage[subject(trace, *id).index()].is_active,
            Member::Counter(_) => false,
        });
        idle_groups.push((format!("{name} · idle threads"), idle));
        groups.push((name, active));
    }
    for device in devices(trace) {
        let name = format!("{} counters", trace[device].label());
        groups.push((name, telemetry.remove(&device).unwrap_or_default()));
    }
    groups.push(("Counters".to_owned(), others));
    groups.extend(idle_groups);
    groups
}

/// The thread that a track of states is about; any other track is its own subject.
fn subject(trace: &Trace, id: TrackId) -> TrackId {
    match trace[id].kind {
        TrackKind::ThreadState { thread } => thread,
        _ => id,
    }
}

/// How a thread spent its time.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// Whether it has spans beside its states.
    has_spans: bool,
    /// Whether it has such spans or ever wanted a CPU.
    is_active: bool,
    blocked_ns: f64,
    awake_ns: f64,
}

impl Usage {
    /// That of each track's subject, at the subject's position.
    fn by_track(trace: &Trace) -> Vec<Self> {
        let mut usage = vec![Self::default(); trace.tracks.len()];
        for span in &trace.spans {
            usage[span.track.index()].has_spans = true;
            let thread = &mut usage[subject(trace, span.track).index()];
            if span.kind.is_blocked() {
                thread.blocked_ns += span.duration().0 as f64;
            } else {
                thread.is_active = true;
                thread.awake_ns += span.duration().0 as f64;
            }
        }
        usage
    }

    fn is_quiet(self) -> bool {
        !self.has_spans && self.awake_ns < QUIET_SHARE * (self.blocked_ns + self.awake_ns)
    }
}

/// Each process's label, with its pid where another has the same.
fn process_names(trace: &Trace, processes: &[(ProcessId, Vec<Member>)]) -> Vec<String> {
    let processes = || processes.iter().map(|(id, _)| &trace[*id]);
    let mut uses: BTreeMap<String, usize> = BTreeMap::new();
    for process in processes() {
        *uses.entry(process.label()).or_default() += 1;
    }
    let names = processes().map(|process| match process.label() {
        label if uses[&label] > 1 && process.name.is_some() => {
            format!("{label} · pid {}", process.pid)
        }
        label => label,
    });
    names.collect()
}

/// Streams by GPU and threads by process. Those that give a GPU work lead their process, quiet
/// ones end it, and a thread's states come just before it.
fn tracks_by_owner(
    trace: &Trace,
    usage: &[Usage],
) -> (BTreeMap<DeviceId, Vec<TrackId>>, BTreeMap<ProcessId, Vec<Member>>) {
    let mut launches = vec![false; trace.tracks.len()];
    for call in trace.spans.iter().filter_map(|span| span.launch) {
        launches[trace[call].track.index()] = true;
    }
    let mut tracks: Vec<TrackId> = (0..trace.tracks.len()).map(TrackId::new).collect();
    tracks.sort_by_cached_key(|id| {
        let thread = subject(trace, *id);
        let track = &trace[thread];
        let number = track.id.parse::<i128>().unwrap_or(i128::MAX);
        let rank = (!launches[thread.index()], usage[thread.index()].is_quiet());
        (track.process, rank, number, thread, thread == *id)
    });

    let mut streams: BTreeMap<DeviceId, Vec<TrackId>> = BTreeMap::new();
    let mut threads: BTreeMap<ProcessId, Vec<Member>> = BTreeMap::new();
    for id in tracks {
        let name = match trace[id].kind {
            TrackKind::Stream { device } => {
                streams.entry(device).or_default().push(id);
                continue;
            }
            TrackKind::Thread => trace[id].label(),
            TrackKind::ThreadState { thread } => format!("{} state", trace[thread].label()),
        };
        let members = threads.entry(trace[id].process).or_default();
        members.push(Member::Track(id, name));
    }
    (streams, threads)
}

/// Where several processes share a GPU, each stream says whose it is.
fn stream_members(trace: &Trace, streams: &[TrackId]) -> Vec<Member> {
    let process = |stream: &TrackId| trace[*stream].process;
    let is_shared = streams.first().map(process) != streams.last().map(process);
    let member = |stream: &TrackId| {
        let mut name = trace[*stream].label();
        if is_shared {
            name = format!("{name} · {}", trace[process(stream)].label());
        }
        Member::Track(*stream, name)
    };
    streams.iter().map(member).collect()
}
