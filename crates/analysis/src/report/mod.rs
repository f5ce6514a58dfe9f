//! From a recording to its report.

mod cases;
mod dependencies;
mod devices;
mod headline;
mod health;
mod incomplete;
mod job;
mod lines;
mod own_terms;
mod resources;
mod result;
mod rivals;
mod steps;
mod warnings;
mod what_if;

pub use health::health_headline;
pub use job::{AllRanks, RankDigest};
pub use what_if::SavedGraph;

use ridgeline_model::report::DeviceReport;
use ridgeline_model::{Recording, Report, TimeRange};

use crate::code::Blamed;
use crate::findings::{self, Evidence, Gains};
use crate::host::Host;
use crate::origins::Origins;
use crate::parallel::both;
use crate::ranks::Member;
use crate::stalls::DeviceStalls;
use crate::window::Window;

/// What to analyse: by default a program's steady steps, or the whole if it has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The part of the trace to look at instead. Work that crosses an edge is cut.
    pub window: Option<TimeRange>,
    /// Whether to look at each GPU from its first work to its last, start-up included.
    pub whole: bool,
}

/// Everything that Ridgeline concludes from a recording.
pub fn analyze(recording: &Recording, options: &Options) -> Report {
    Analysis::new(recording, options).report()
}

/// The first half of [`analyze`], for a caller that needs the stalls too.
pub struct Analysis<'a> {
    pub(crate) recording: &'a Recording,
    pub(crate) window: Window<'a>,
    options: Options,
    pub(crate) host: Host<'a>,
}

impl<'a> Analysis<'a> {
    /// Finds the steps and attributes the stalls.
    pub fn new(recording: &'a Recording, options: &Options) -> Self {
        let host = Host::new(&recording.trace);
        let window =
            Window::new(&host, &recording.environment, options, recording.header.traits.is_harness);
        Self { recording, window, options: *options, host }
    }

    /// Each GPU's stalls for all of the trace's time, whatever the window.
    pub fn all_stalls(&self) -> &[DeviceStalls] {
        &self.window.everywhere
    }

    /// A report of nothing but the splits of all kernels, whatever the window.
    pub(crate) fn whole_gpu_time(&self) -> Report {
        let (trace, blamed) = (self.host.trace, Blamed::new(&self.host));
        let work = trace.spans_with_ids().filter(|(_, span)| trace.device_of(span).is_some());
        let kernels = work.map(|(id, span)| (id, *span));
        let (operators, gpu_time) = crate::gpu_time::split(&Origins::new(&blamed), kernels, None);
        Report { operators, gpu_time, ..Report::default() }
    }

    /// Where each GPU's time in the window went.
    fn devices(&self) -> Vec<DeviceReport> {
        let devices = self.window.work.iter().zip(&self.window.stalls);
        devices.map(|(work, stalls)| devices::report(work, stalls, &self.host.names)).collect()
    }

    /// The part of the report that says where the time went, and what replays the gains.
    fn of_time(&self, blamed: &Blamed) -> (Report, Gains<'_>) {
        let Self { recording, host, window, .. } = self;
        let (graph, extent) = (self.graph(), recording.trace.extent());
        let (gains, mut devices) = (Gains::new(graph, &window.waits, host.trace), self.devices());
        for (device, untraced) in devices.iter_mut().zip(&gains.baseline) {
            device.untraced_ns = graph.knows_tracing().then_some(*untraced);
        }
        let mut members = Member::all(host, window, &devices);
        Member::meet(&mut members);
        let mut report = Report {
            extent,
            steps: steps::report(window, extent),
            devices,
            kernels: devices::kernel_table(recording, &window.work, &host.names),
            code: crate::code::flame_graph(blamed, window),
            collectives: crate::ranks::table(&members),
            ranks: crate::ranks::report(&members, host.trace.world_size),
            ..Report::default()
        };
        self.add_critical_path(blamed, &mut report);
        (report, gains)
    }

    /// The second half of [`analyze`].
    pub fn report(&self) -> Report {
        let Self { recording, options, host, window, .. } = self;
        let work = &window.work;
        let mut measurements = cases::reports(&recording.measurements, &recording.environment.gpus);
        rivals::rank(&recording.header, &mut measurements);
        let blamed = Blamed::new(host);
        let of_kernels = || {
            let origins = Origins::new(&blamed);
            let drawn = crate::roofline::draw(recording, &measurements, &origins, window);
            let kernels = work.iter().flat_map(|work| work.spans_with_ids());
            let split = crate::gpu_time::split(&origins, kernels, window.range);
            (origins, drawn, split)
        };
        let ((origins, (roofline, left_out), (operators, gpu_time)), (of_time, gains)) =
            both(host.trace, of_kernels, || self.of_time(&blamed));
        let mut report = Report {
            name: recording.header.name.clone(),
            error: recording.header.error.clone(),
            warnings: recording.warnings.clone(),
            health: recording.health.clone(),
            environment: recording.environment.clone(),
            window: options.window,
            missing_records: window.missing.filter(|_| !recording.header.traits.is_harness),
            operators,
            gpu_time,
            roofline,
            scaling: crate::scaling::analyze(&recording.header.traits, &measurements),
            measurements,
            ..of_time
        };
        report.warnings.extend(warnings::about_trace(recording, &report, work));
        report.warnings.extend(left_out);
        report.findings =
            findings::find(&Evidence::new(recording, &report, &origins, window, &gains));
        report.combined = gains.combined(&report);
        (report.headline, report.figure) = headline::write(recording, &report);
        report.costs = crate::cost::costs(recording, &report, window);
        if options.window.is_none() {
            crate::compare::judge_variants(self, options, &mut report);
        }
        report
    }
}
