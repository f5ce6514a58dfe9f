//! The little of one GPU's work that the tables of ranks and collectives need.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use ridgeline_model::kernel_name::bare_kernel;
use ridgeline_model::report::DeviceReport;
use ridgeline_model::trace::{SpanKind, Symbol, TraceDevice};
use ridgeline_model::{Cause, Nanos, TimeRange};
use ridgeline_names::ranges::phase_name;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::meetings::{group, meet};
use super::operation::{Operation, Operations};
use crate::host::Host;
use crate::intervals::Intervals;
use crate::window::Window;

/// How many steps of a rank are listed, which keeps a report small.
const MOST_STEPS: usize = 2000;

/// One GPU of a job, within its window. It holds nothing of the trace.
#[derive(Debug)]
pub(crate) struct Member {
    pub rank: Option<u32>,
    /// The GPU's host's position, and its number there.
    pub place: (u32, u32),
    pub device: DeviceReport,
    pub step_ns: Vec<Nanos>,
    pub communication_ns: Nanos,
    /// How long the first GPU to arrive waited in the collectives that this one joined last.
    pub late_ns: Nanos,
    /// The time of each compute kernel, under no cause, and of what the host did while it idled.
    pub(super) parts: BTreeMap<(Option<Cause>, String), Nanos>,
    pub(super) kinds: Vec<Kind>,
    pub(super) kernels: Vec<Kernel>,
}

/// What some communication kernels have in common.
#[derive(Debug)]
pub(super) struct Kind {
    kernel: String,
    group: Option<String>,
    operation: String,
    bytes: Option<u64>,
    ranks: Option<u32>,
}

/// One run of a communication kernel.
#[derive(Debug)]
pub(super) struct Kernel {
    pub range: TimeRange,
    /// The time with a compute kernel beside it.
    pub hidden: Nanos,
    /// How long it waited for the last GPU, if it was seen on another.
    pub waited: Option<Nanos>,
    pub kind: u32,
    /// Whether an edge of the window cuts it.
    pub is_cut: bool,
}

impl Kind {
    pub fn operation(&self) -> Operation<'_> {
        Operation { name: &self.operation, bytes: self.bytes, ranks: self.ranks }
    }
}

impl Member {
    /// Each GPU of a window, whose reports are `devices`.
    pub fn all(host: &Host, window: &Window, devices: &[DeviceReport]) -> Vec<Self> {
        let (trace, names) = (host.trace, &host.names);
        let operations = std::cell::LazyCell::new(|| Operations::new(trace));
        let member = |(gpu, device): (usize, &DeviceReport)| {
            let work = &window.work[gpu];
            let computing = std::cell::LazyCell::new(|| {
                work.union(|span| span.kind.is_compute() && !names.communicates(span))
            });
            let (mut kinds, mut kernels) = (IndexSet::<_, FxBuildHasher>::default(), Vec::new());
            for (id, span) in work.spans_with_ids().filter(|(_, span)| names.communicates(span)) {
                let kind = (span.name, group(trace, &span), operations.of(&span));
                kernels.push(Kernel {
                    range: span.range(),
                    hidden: computing.covered(span.range()),
                    waited: None,
                    kind: kinds.insert_full(kind).0 as u32,
                    is_cut: span != trace[id],
                });
            }
            let kinds =
                kinds.into_iter().map(|(kernel, group, Operation { name, bytes, ranks })| {
                    let (kernel, group) = (trace[kernel].clone(), group.map(str::to_owned));
                    Kind { kernel, group, operation: name.to_owned(), bytes, ranks }
                });
            let steps = window.stalls[gpu].steps.iter().flat_map(|steps| &steps.list);
            Self {
                rank: work.spans().find_map(|span| trace[trace[span.track].process].rank),
                place: (trace[work.device].host, trace[work.device].ordinal),
                device: device.clone(),
                step_ns: steps.take(MOST_STEPS).map(|step| step.range.duration()).collect(),
                communication_ns: Intervals::union(kernels.iter().map(|it| it.range)).total(),
                late_ns: Nanos::ZERO,
                parts: if kernels.is_empty() { BTreeMap::new() } else { parts(host, window, gpu) },
                kinds: kinds.collect(),
                kernels,
            }
        };
        devices.iter().enumerate().map(member).collect()
    }

    /// Works out who waited for whom in each collective. All must be on one clock.
    pub fn meet(members: &mut [Self]) {
        let own = |(gpu, it): (usize, &Self)| (0..it.kernels.len()).map(move |at| (gpu, (gpu, at)));
        let kernels = members.iter().enumerate().flat_map(own).collect();
        let meetings = meet(kernels, |gpu, (_, at)| {
            let kernel = &members[gpu].kernels[at];
            let kind = &members[gpu].kinds[kernel.kind as usize];
            (kernel.range, (&kind.kernel, &kind.group))
        });
        for meeting in meetings {
            for (gpu, at) in meeting.members {
                let member = &mut members[gpu];
                let waited = meeting.joined - member.kernels[at].range.start;
                member.kernels[at].waited = Some(waited);
                if waited == Nanos::ZERO {
                    member.late_ns += meeting.joined - meeting.opened.max(member.device.start_ns);
                }
            }
        }
    }

    /// How long it waited in collectives for the last GPU.
    pub fn wait_ns(&self) -> Nanos {
        self.kernels.iter().filter_map(|kernel| kernel.waited).sum()
    }

    /// Moves it `offset` later, and to the host that `hosts` has for its own.
    pub fn place(&mut self, offset: Nanos, hosts: &[u32]) {
        self.place.0 = hosts.get(self.place.0 as usize).copied().unwrap_or(0);
        let (host, ordinal) = self.place;
        self.device.id = TraceDevice { host, ordinal, name: None, sm_count: None }.id();
        self.device.start_ns += offset;
        self.kernels.iter_mut().for_each(|kernel| kernel.range = kernel.range.shifted(offset));
    }
}

/// Ranks wait alike, so what tells them apart is what the host did, and not the wait that exposed it.
fn parts(host: &Host, window: &Window, gpu: usize) -> BTreeMap<(Option<Cause>, String), Nanos> {
    let trace = host.trace;
    let mut times: FxHashMap<(Option<Cause>, Option<Symbol>), Nanos> = FxHashMap::default();
    for span in
        window.work[gpu].spans().filter(|it| it.kind.is_compute() && !host.names.communicates(it))
    {
        *times.entry((None, Some(span.name))).or_default() += span.duration();
    }
    for stall in &window.stalls[gpu].stalls {
        let span = stall.span.map(|id| &trace[id]).filter(|it| it.kind != SpanKind::BlockedOnFutex);
        let name = span.filter(|_| stall.activity != Cause::Dependency).map(|it| it.name);
        *times.entry((Some(stall.activity), name)).or_default() += stall.range.duration();
    }
    let mut parts = BTreeMap::new();
    for ((cause, name), time) in times {
        let name = name.map_or("", |name| &trace[name]);
        let name = if cause.is_some() { phase_name(name) } else { bare_kernel(name) };
        *parts.entry((cause, name.to_owned())).or_default() += time;
    }
    parts
}
