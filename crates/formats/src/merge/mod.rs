//! Several recordings as one: ranks of a job, a trace with its telemetry, repeated benchmarks.

mod captures;
mod cases;
mod clocks;
mod hosts;
mod ranks;
mod traces;
mod zones;

pub(crate) use captures::Graphs;
pub(crate) use cases::Joiner as CaseJoiner;
pub(crate) use clocks::shift;
pub(crate) use ranks::collectives_of;
pub(crate) use traces::Rows;

use indexmap::IndexSet;
use ridgeline_model::{Environment, Gpu, Header, Nanos, Recording, Source, Trace, Traits};

use crate::tally::Note;
use crate::{ImportError, ImportOptions};

const UNPAIRED: Note =
    Note("paired run", "Left out the base variant of {}, which is kept only in a file on its own.");

/// Joins recordings. Traces go on one clock, and measurements of one case become its repetitions.
///
/// A single recording comes back unchanged.
pub(crate) fn merge(
    mut parts: Vec<Recording>,
    options: &ImportOptions,
) -> Result<Recording, ImportError> {
    if parts.len() <= 1 {
        return Ok(parts.pop().unwrap_or_default());
    }
    // Telemetry is fitted to the traces that it accompanies, so those are placed first.
    parts.sort_by_key(|part| part.trace.spans.is_empty());

    let placement = place(&mut parts, options)?;
    Ok(join(parts, placement))
}

/// How some recordings lie in the one that they become.
pub(crate) struct Placement {
    origin: Option<i64>,
    origin_is_local: bool,
    /// For each part, the new position of each of its hosts.
    pub hosts: Vec<Vec<u32>>,
    pub notes: Vec<String>,
}

/// Shifts the parts onto one clock. Those with spans must come first.
pub(crate) fn place(
    parts: &mut [Recording],
    options: &ImportOptions,
) -> Result<Placement, ImportError> {
    let mut notes = Vec::new();
    let paired = parts.iter().filter(|part| part.base.is_some()).count() as u64;
    notes.extend((paired > 0).then(|| UNPAIRED.sentence(paired)));
    let origin_is_local = parts.iter().all(|part| part.trace.origin_is_local);
    let origin = clocks::align(parts, options, &mut notes)?;
    ranks::align(parts, &mut notes);
    let hosts = hosts::assign(parts, &mut notes);
    let later = captures::set_apart(parts, &mut notes);
    let origin = origin.map(|origin| (Nanos(origin) + later).0);
    Ok(Placement { origin, origin_is_local, hosts, notes })
}

/// Joins parts that have been placed.
pub(crate) fn join(parts: Vec<Recording>, placement: Placement) -> Recording {
    let Placement { origin, origin_is_local, hosts, notes } = placement;
    let mut merged = Recording { header: header(&parts), ..Recording::default() };
    let mut traces = traces::Joiner::new(origin);
    let mut cases = cases::Joiner::default();
    for (part, hosts) in parts.into_iter().zip(hosts) {
        traces.add(part.trace, &hosts);
        cases.add(part.measurements);
        add_environment(&mut merged.environment, part.environment, &hosts);
        for roof in part.roofs {
            if !merged.roofs.iter().any(|known| known.limit == roof.limit) {
                merged.roofs.push(roof);
            }
        }
        merged.log.extend(part.log);
        merged.health.extend(part.health);
        merged.warnings.extend(part.warnings);
    }
    merged.trace = Trace { origin_is_local, ..traces.finish() };
    merged.measurements = cases.finish();
    merged.warnings.extend(notes);
    merged
}

/// Joins traces of one host, each moved by its offset, on a clock that starts at the given origin.
pub fn join_traces(
    parts: impl IntoIterator<Item = (Trace, Nanos)>,
    origin_unix_ns: Option<i64>,
) -> Trace {
    let mut traces = traces::Joiner::new(origin_unix_ns);
    for (mut part, offset) in parts {
        shift(&mut part, offset);
        traces.add(part, &[0]);
    }
    traces.finish()
}

fn header(parts: &[Recording]) -> Header {
    let headers = || parts.iter().map(|part| &part.header);
    let source = &parts[0].header.source;
    let is_repeat = headers().all(|header| header.source == *source);
    let (mut all_formats, mut all_files) = (IndexSet::new(), IndexSet::new());
    for header in headers() {
        match &header.source {
            Source::Imported { formats, files } => {
                all_formats.extend(formats.iter().cloned());
                all_files.extend(files.iter().cloned());
            }
            own => all_formats.extend([own.label()]),
        }
    }
    let imported = || Source::Imported {
        formats: all_formats.into_iter().collect(),
        files: all_files.into_iter().collect(),
    };
    let threads_compete = headers().any(|header| header.traits.threads_compete);
    let of_any_program = Traits { threads_compete, ..Traits::default() };
    Header {
        name: headers().find_map(|header| header.name.clone()),
        source: if is_repeat { source.clone() } else { imported() },
        traits: if is_repeat { parts[0].header.traits.clone() } else { of_any_program },
        recorded_at_ms: headers().find_map(|header| header.recorded_at_ms),
        error: headers().find_map(|header| header.error.clone()),
    }
}

/// Fills what `known` lacks from `other`, whose hosts stand at the positions `hosts`.
fn add_environment(known: &mut Environment, other: Environment, hosts: &[u32]) {
    known.device = known.device.or(other.device);
    known.driver = known.driver.take().or(other.driver);
    known.cuda = known.cuda.take().or(other.cuda);
    known.slurm = known.slurm.take().or(other.slurm);
    known.ridgeline_version = known.ridgeline_version.take().or(other.ridgeline_version);
    if known.host == Default::default() {
        known.host = other.host;
    }
    for (name, version) in other.software {
        known.software.entry(name).or_insert(version);
    }
    let place = |gpu: &Gpu| (gpu.host, gpu.ordinal);
    for mut gpu in other.gpus {
        gpu.host = hosts.get(gpu.host as usize).copied().unwrap_or(0);
        match known.gpus.iter_mut().find(|known| place(known) == place(&gpu)) {
            Some(known) => add_gpu(known, gpu),
            None => known.gpus.push(gpu),
        }
    }
    known.gpus.sort_by_key(place);
}

/// Adds what a telemetry log knows of a GPU and a trace does not.
fn add_gpu(known: &mut Gpu, other: Gpu) {
    known.name = known.name.take().or(other.name);
    known.memory_bytes = known.memory_bytes.or(other.memory_bytes);
    known.max_sm_clock_mhz = known.max_sm_clock_mhz.or(other.max_sm_clock_mhz);
    known.power_limit_watts = known.power_limit_watts.or(other.power_limit_watts);
    known.pcie = known.pcie.or(other.pcie);
    known.max_pcie = known.max_pcie.or(other.max_pcie);
    known.ecc = known.ecc.or(other.ecc);
    known.mig = known.mig.or(other.mig);
}
