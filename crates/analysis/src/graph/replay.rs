//! Plays the graph again under a plan: each node starts when the last of its links lets it.

use std::sync::LazyLock;

use ridgeline_model::{Cause, Nanos, TimeRange, Trace};

use super::{GRAPH_GAP, Graph, Kind, Link, Plan, Stays, Tie};

/// The times that a plan gives the nodes.
pub(crate) struct Replay<'a> {
    pub(super) graph: &'a Graph,
    pub(super) trace: &'a Trace,
    plan: &'a Plan,
    pub(super) times: Vec<TimeRange>,
}

fn scaled(time: Nanos, factor: f64) -> Nanos {
    if factor == 1.0 { time } else { Nanos::from_f64(time.as_f64() * factor) }
}

fn of_node(factors: &[f32], at: usize) -> f64 {
    factors.get(at).map_or(1.0, |factor| f64::from(*factor))
}

impl Graph {
    pub fn replay<'a>(&'a self, trace: &'a Trace, plan: &'a Plan) -> Replay<'a> {
        let times = vec![TimeRange::default(); self.nodes.len()];
        let mut replay = Replay { graph: self, trace, plan, times };
        for at in self.order.iter().map(|at| *at as usize) {
            let start = replay.start(at).unwrap_or(self.nodes[at].range.start);
            replay.times[at] = TimeRange::new(start, start + replay.length(at));
        }
        replay
    }

    /// What a replay of [`Plan::recorded`] gives, with none of its work.
    pub fn as_recorded<'a>(&'a self, trace: &'a Trace) -> Replay<'a> {
        static RECORDED: LazyLock<Plan> = LazyLock::new(Plan::recorded);
        let times = self.nodes.iter().map(|node| node.range).collect();
        Replay { graph: self, trace, plan: &RECORDED, times }
    }
}

impl Replay<'_> {
    fn start(&self, at: usize) -> Option<Nanos> {
        if self.plan.evens_ranks && self.graph.nodes[at].kind == Kind::Join {
            let arrivals = self.graph.links_of(at);
            let times = arrivals.iter().map(|it| i128::from(self.times[it.from as usize].end.0));
            return times
                .sum::<i128>()
                .checked_div(arrivals.len() as i128)
                .map(|it| Nanos(it as i64));
        }
        self.latest_link(at).map(|(_, time)| time)
    }

    /// The link that lets a node start last, and when. Of equals it is the first.
    pub(super) fn latest_link(&self, at: usize) -> Option<(Link, Nanos)> {
        let release =
            |link: &Link| Some((*link, self.times[link.from as usize].end + self.lag(at, link)?));
        self.graph.links_of(at).iter().rev().filter_map(release).max_by_key(|(_, time)| *time)
    }

    fn fixes(&self, cause: Cause) -> bool {
        self.plan.fixes.contains(&cause)
    }

    fn factor(&self, cause: Cause) -> f64 {
        self.plan.causes.iter().filter(|(it, _)| *it == cause).map(|(_, factor)| factor).product()
    }

    fn removes(&self, cause: Cause) -> bool {
        self.fixes(cause) || self.factor(cause) == 0.0
    }

    /// Whether a node's wait for the device is put off by a step.
    pub(super) fn defers(&self, at: usize) -> bool {
        let node = &self.graph.nodes[at];
        node.kind == Kind::Release
            && match node.waits_under() {
                Cause::Synchronization => self.removes(Cause::Synchronization),
                Cause::Allocation | Cause::Unknown => self.plan.defers_all_waits,
                _ => false,
            }
    }

    /// A link's lag under the plan, unless that removes the link.
    fn lag(&self, at: usize, link: &Link) -> Option<Nanos> {
        let nodes = &self.graph.nodes;
        match link.tie {
            Tie::Order => Some(link.lag.min(scaled(link.lag, of_node(&self.plan.delays, at)))),
            Tie::Pace if self.plan.is_traced && self.plan.fixes.is_empty() => Some(link.lag),
            Tie::Pace => Some(Nanos::ZERO),
            Tie::Deferred => self.defers(at).then_some(link.lag),
            Tie::Await => {
                let cause = nodes[at].waits_under();
                let blocked = nodes[at].range.start - nodes[at - 1].range.end;
                (!self.removes(cause) && !self.defers(at))
                    .then(|| link.lag + scaled(blocked, self.factor(cause)) - blocked)
            }
            Tie::Outside if self.removes(Cause::Dependency) => None,
            Tie::Gap if self.fixes(Cause::LaunchOverhead) => Some(link.lag.min(GRAPH_GAP)),
            _ if link.lag < Nanos::ZERO => Some(link.lag),
            Tie::Queue | Tie::Gap | Tie::Outside => {
                let factor = self.factor(Cause::Dependency) * of_node(&self.plan.delays, at);
                Some(scaled(link.lag, factor))
            }
        }
    }

    fn length(&self, at: usize) -> Nanos {
        let Self { graph, trace, plan, .. } = self;
        let node = &graph.nodes[at];
        let gpu = || &graph.gpus[graph.gpus.partition_point(|gpu| gpu.nodes.end <= at)];
        let stays = match node.stays {
            Stays::WithItsWait => !self.fixes(Cause::Synchronization),
            stays => stays == Stays::Always,
        };
        let of_cause = match (node.kind, node.cause, node.span) {
            (Kind::Helper, ..) => 1.0,
            (_, cause, _) if !self.fixes(cause) || stays => self.factor(cause),
            (Kind::Work, Cause::PageableTransfer, Some(id)) => {
                gpu().pinned.time_ratio(trace, &trace[id])
            }
            (Kind::Work, ..) => 1.0 - gpu().hidable,
            _ => 0.0,
        };
        let tracing = graph.tracing.get(at).filter(|_| !plan.is_traced).copied().unwrap_or(0);
        scaled(node.range.duration() - Nanos(tracing.into()), of_cause * of_node(&plan.factors, at))
    }

    /// A GPU's window. However free its streams are, it lasts as long as the kernels that had the
    /// GPU to themselves, since nothing shows that those could share it.
    fn window(&self, gpu: &super::Gpu) -> TimeRange {
        let alone = |&(at, own): &(u32, Nanos)| {
            let [new, old] = [self.times[at as usize], self.graph.nodes[at as usize].range];
            scaled(own, new.duration().share_of(old.duration()))
        };
        let start = self.times[gpu.nodes.start].start;
        // Evening the ranks out moves kernels to other GPUs.
        let own = if self.plan.evens_ranks { &[][..] } else { &gpu.alone };
        let least = start + own.iter().map(alone).sum();
        TimeRange::new(start, self.times[gpu.nodes.end - 1].end.max(least))
    }

    /// The length of each GPU's window.
    pub fn spans(&self) -> Vec<Nanos> {
        self.graph.gpus.iter().map(|gpu| self.window(gpu).duration()).collect()
    }

    /// From the window's start to the last GPU's end.
    pub fn range(&self) -> TimeRange {
        let end = self.graph.gpus.iter().map(|gpu| self.window(gpu).end).max();
        TimeRange::new(self.graph.range.start, end.unwrap_or(self.graph.range.start))
    }
}
