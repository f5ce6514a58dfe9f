//! The commands that both binaries have.

mod anonymous;
mod capture;
mod destination;
mod doctor;
mod prove;
mod recording_file;
mod run;
mod trace;

use clap::Subcommand;
use ridgeline_model::Recording;
use ridgeline_terminal::{Failure, examples, show};

/// Shows a recording in a browser until the user has seen enough.
pub type Viewer = fn(Recording) -> Result<(), Failure>;

/// A command that needs a device and no database. Flatten it into a binary's own commands.
#[derive(Debug, Subcommand)]
pub enum RunnerCommand {
    /// Runs a config on this machine, with no server.
    #[command(after_help = examples(&[
        "run ntt-quick.toml --out ntt.ridge",
        "run paired-ntt.toml --fail-on-regression",
    ]))]
    Run(run::RunArguments),
    /// Takes runs from a server.
    #[command(after_help = examples(&[
        "runner --server https://ridgeline.example.com --label nvlink",
        "runner --server https://ridgeline.example.com --slurm cluster.toml",
    ]))]
    Runner(crate::remote::RunnerArguments),
    /// Records any CUDA program, and says why its GPU was idle.
    #[command(after_help = examples(&[
        "trace --out job.ridge -- python train.py",
        "trace --delay 30 --duration 5 -- ./prover input.json",
        "trace --range step --json -- python train.py",
        "trace --standby -- ./prover --serve",
    ]))]
    Trace(Box<trace::TraceArguments>),
    /// Takes a recording of a program that was started with `trace --standby`.
    #[command(after_help = examples(&[
        "capture 4242 --duration 5 --out now.ridge",
        "capture 4242 --duration 500ms --server https://ridgeline.example.com",
    ]))]
    Capture(Box<capture::CaptureArguments>),
    /// Checks this machine: libraries, settings, and a short baseline of each device.
    #[command(after_help = examples(&[
        "doctor --quick",
        "doctor --device cuda:0 --renew",
    ]))]
    Doctor(doctor::DoctorArguments),
    /// One case under the profiler. A repetition starts this itself.
    #[command(name = crate::execute::COUNTED_COMMAND, hide = true)]
    CountedCase {
        /// The file that says which.
        request: std::path::PathBuf,
    },
    /// Lists NVIDIA's libraries and tools for a health check, which starts this itself.
    #[command(name = crate::health::SOFTWARE_COMMAND, hide = true)]
    Software,
    /// Measures what CUPTI adds to a launch. `trace` starts this itself.
    #[command(name = crate::trace::cupti_cost::COST_COMMAND, hide = true)]
    CuptiCost {
        /// The GPU's number.
        ordinal: u32,
    },
    /// Makes a Groth16 proof of a circom circuit, in snarkjs's JSON.
    #[command(after_help = examples(&[
        "prove key.zkey witness.wtns --proof proof.json --public public.json",
    ]))]
    Prove(prove::ProveArguments),
    /// One repetition of a run. The runner starts this itself.
    #[command(name = crate::execute::CHILD_COMMAND, hide = true)]
    Repetition,
    /// One run on a compute node. A Slurm runner's batch script starts this.
    #[command(name = crate::remote::JOB_COMMAND, hide = true)]
    SlurmJob {
        /// The job's folder.
        folder: std::path::PathBuf,
    },
}

impl RunnerCommand {
    /// Carries the command out. It blocks, so keep it off an async runtime.
    /// `viewer` is for `trace --view`, in a binary that has the pages.
    pub fn run(self, viewer: Option<Viewer>) -> Result<(), Failure> {
        match self {
            Self::Run(arguments) => run::run(&arguments),
            Self::Runner(arguments) => arguments.run(),
            Self::Trace(arguments) => trace::run(&arguments, viewer),
            Self::Capture(arguments) => capture::run(&arguments),
            Self::Doctor(arguments) => doctor::run(&arguments),
            Self::CountedCase { request } => Ok(crate::execute::serve_profiler(&request)?),
            Self::Software => show(&crate::health::Software::find(), true, |_| String::new()),
            Self::CuptiCost { ordinal } => {
                show(&crate::trace::cupti_cost::measure(ordinal)?, true, |_| String::new())
            }
            Self::Prove(arguments) => prove::run(&arguments),
            Self::Repetition => Ok(crate::execute::serve_parent()?),
            Self::SlurmJob { folder } => Ok(crate::remote::run_job(folder)?),
        }
    }
}
