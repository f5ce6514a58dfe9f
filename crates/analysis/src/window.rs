//! The part of a trace that is analysed, and where each GPU's time went in it.
//!
//! Stalls are attributed once, for all of the trace, and then cut. So a window has the idle time
//! at its edges, and gives a stall the cause that the timeline shows.

use std::sync::OnceLock;

use ridgeline_model::report::MissingRecords;
use ridgeline_model::{Environment, TimeRange};

use crate::Options;
use crate::graph::{Graph, Waits};
use crate::host::Host;
use crate::parallel::both;
use crate::stalls::DeviceStalls;
use crate::steps::Steps;
use crate::work::DeviceWork;
use crate::{missing, steps};

/// Each GPU within its window. The lists of work and stalls are in one order.
pub(crate) struct Window<'a> {
    /// The chosen window, or one that holds every GPU's steady steps; `None` for the whole.
    pub range: Option<TimeRange>,
    /// Whether the window is the steady steps.
    pub is_steady: bool,
    pub work: Vec<DeviceWork<'a>>,
    pub stalls: Vec<DeviceStalls>,
    pub missing: Option<MissingRecords>,
    /// The stalls of every GPU for all of the trace's time.
    pub everywhere: Vec<DeviceStalls>,
    pub waits: Waits,
    graph: OnceLock<Graph>,
}

impl<'a> Window<'a> {
    /// The measuring loop's own trace, which `is_harness` marks, has no steps and no edges.
    pub fn new(
        host: &Host<'a>,
        environment: &Environment,
        options: &Options,
        is_harness: bool,
    ) -> Self {
        let trace = host.trace;
        let find_work = || {
            let mut all = DeviceWork::all(trace);
            let signs = missing::mark(host, &mut all);
            let steps = match is_harness {
                true => vec![None; all.len()],
                false => steps::find(host, &all, !signs.lacks_many_launches()),
            };
            (all, signs, steps)
        };
        let traced = || trace.spans.iter().map(|span| span.range()).reduce(TimeRange::hull);
        let ((mut all, signs, steps), (waits, traced)) =
            both(trace, find_work, || (Waits::new(host), traced().filter(|_| !is_harness)));
        let steady: Vec<Option<Steps>> = steps
            .iter()
            .zip(&all)
            .map(|(steps, work)| Some(steps.as_ref()?.steady(work)))
            .collect();

        // The graph also has the time of steps before their first work and after their last.
        let worked = spans(&all);
        for (work, steps) in all.iter_mut().zip(&steps) {
            work.span = steps.as_ref().map_or(work.span, |it| it.range().hull(work.span));
        }
        let replay_waits = || {
            let graph = Graph::new((host, environment), &waits, &all, &step_counts(&steps));
            let exposed = graph.exposed(host, &all);
            ((graph, spans(&all)), exposed)
        };
        let attribute = |((work, steps), worked): ((&DeviceWork, &Option<Steps>), &TimeRange)| {
            let stalls = DeviceStalls::new(host, work, traced.unwrap_or(*worked));
            DeviceStalls { steps: steps.clone(), worked: *worked, ..stalls }
        };
        let (replayed, mut everywhere): (_, Vec<DeviceStalls>) = both(
            trace,
            || host.has_device_waits().then(replay_waits),
            || all.iter().zip(&steps).zip(&worked).map(attribute).collect(),
        );
        all.iter_mut().zip(worked).for_each(|(work, worked)| work.span = worked);
        let (of_all, exposed) = replayed.unzip();
        for ((stalls, exposed), steady) in
            everywhere.iter_mut().zip(exposed.into_iter().flatten()).zip(&steady)
        {
            stalls.expose(&exposed, steady.as_ref().map_or(stalls.worked, Steps::range));
        }

        let of_steps = steady.iter().flatten().map(Steps::range).reduce(TimeRange::hull);
        let of_steps = of_steps.filter(|_| !options.whole && options.window.is_none());
        let range = options.window.or(of_steps);
        let is_used = |work: &DeviceWork| range.is_none_or(|range| work.has_any_in(range));
        let none_is_used = !all.iter().any(is_used);
        let (mut work, mut stalls) = (Vec::new(), Vec::new());
        for ((whole, everywhere), steady) in all.into_iter().zip(&everywhere).zip(steady) {
            let own = match (range, steady.filter(|_| of_steps.is_some())) {
                _ if !is_used(&whole) && !none_is_used => None,
                (_, Some(steady)) => Some(steady.range()),
                (Some(range), None) => range.intersect(everywhere.span),
                (None, None) => Some(whole.span),
            };
            if let Some(own) = own {
                stalls.push(everywhere.within(own));
                work.push(whole.within(own));
            }
        }
        if range.is_none() {
            // An annotated step may begin before the first work and end after the last.
            stalls
                .iter_mut()
                .zip(&everywhere)
                .for_each(|(it, all)| it.steps.clone_from(&all.steps));
        }
        let missing = signs.within(host, &work, range);
        let graph = of_all.filter(|(_, of_all)| *of_all == spans(&work));
        let graph = graph.map_or_else(OnceLock::new, |(graph, _)| graph.into());
        Self {
            range,
            is_steady: of_steps.is_some(),
            work,
            stalls,
            missing,
            everywhere,
            waits,
            graph,
        }
    }

    /// The dependency graph of the window.
    pub fn graph(&self, host: &Host, environment: &Environment) -> &Graph {
        let Self { waits, work, stalls, .. } = self;
        self.graph.get_or_init(|| {
            Graph::new(
                (host, environment),
                waits,
                work,
                &step_counts(stalls.iter().map(|it| &it.steps)),
            )
        })
    }

    /// The first GPU that has most steps, with those.
    pub fn with_most_steps(&self) -> Option<(&DeviceStalls, &Steps)> {
        let stepped = self.stalls.iter().filter_map(|it| Some((it, it.steps.as_ref()?)));
        stepped.rev().max_by_key(|(_, steps)| steps.list.len())
    }
}

fn spans(work: &[DeviceWork]) -> Vec<TimeRange> {
    work.iter().map(|work| work.span).collect()
}

fn step_counts<'a>(steps: impl IntoIterator<Item = &'a Option<Steps>>) -> Vec<Option<usize>> {
    steps.into_iter().map(|steps| Some(steps.as_ref()?.list.len())).collect()
}
