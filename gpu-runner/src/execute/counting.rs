//! A built-in workload's case under the profiler, which has to start the process itself.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::child::open_device;
use super::fold::fold;
use super::protocol::Plan;
use crate::counters::{self, Scope};
use crate::measure::CaseOutput;
use crate::workloads;

/// The hidden command that runs one case of a plan under the profiler.
pub(crate) const COUNTED_COMMAND: &str = "counted-case";

#[derive(Serialize, Deserialize)]
struct Request<P> {
    plan: P,
    position: usize,
}

/// Has the profiler run the case at `position`, and gives what it counted.
pub(super) fn count(plan: &Plan, position: usize) -> Result<CaseOutput> {
    let scratch = &plan.settings.scratch;
    let request = tempfile::NamedTempFile::new_in(scratch)?;
    std::fs::write(request.path(), serde_json::to_vec(&Request { plan, position })?)?;
    let mut program = Command::new(std::env::current_exe().context("cannot find this program")?);
    program.arg(COUNTED_COMMAND).arg(request.path());
    let kernels = counters::read(&program, Scope::Marked, scratch)?;
    let mut output = CaseOutput { profile: fold(kernels), ..CaseOutput::default() };
    let case = plan.cases(None).nth(position).context("the plan has no such case")?;
    let sources = workloads::own_sources(&case)?;
    if !sources.is_empty() {
        match counters::read_lines(&program, &sources, scratch) {
            Ok(listings) => output.profile.listings = listings,
            Err(error) => {
                output.warnings.push(format!("No counters were read by line: {error:#}."))
            }
        }
    }
    Ok(output)
}

/// Runs the case that a request names. All that comes of it is what the profiler sees.
pub(crate) fn serve_profiler(request: &Path) -> Result<()> {
    let Request { plan, position }: Request<Plan> =
        serde_json::from_slice(&std::fs::read(request)?)?;
    let workload = workloads::find(&plan.settings.workload)?;
    let gpu = open_device(&plan, workload)?;
    let case = plan.cases(gpu.as_ref()).nth(position);
    (workload.run)(&mut case.context("the plan has no such case")?)
}
