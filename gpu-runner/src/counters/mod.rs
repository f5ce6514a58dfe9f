//! Hardware counters, read by running a program under Nsight Compute.

mod lines;
mod metrics;

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use ridgeline_formats::{ImportOptions, InputFile, import};
use ridgeline_model::Measurement;

pub(crate) use self::lines::read_lines;
use crate::skip::Skip;

/// How to get the profiler.
pub(crate) const INSTALL: &str = "install Nsight Compute, and put `ncu` on PATH or under CUDA_HOME";
/// How to be allowed to use it.
pub(crate) const PERMIT: &str = "load the driver with `NVreg_RestrictProfilingToAdminUsers=0`, or \
                                 give the runner CAP_SYS_ADMIN";

/// Set once the driver has refused, which it would do for every other case too.
static REFUSED: OnceLock<()> = OnceLock::new();

/// Which of a program's kernels are counted.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Scope<'a> {
    /// The kernels between its calls of `cuProfilerStart` and `cuProfilerStop`.
    Marked,
    /// The first launches of those whose names match a regular expression.
    Matching { filter: &'a str, launches: u64 },
}

/// Where `ncu` is. A toolkit's `bin` is often not on the path.
pub(crate) fn find_ncu() -> Option<PathBuf> {
    find_tool("ncu")
}

/// Where a program of the CUDA toolkit is.
pub(crate) fn find_tool(name: &str) -> Option<PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"].into_iter().filter_map(std::env::var_os);
    let toolkits = named.map(PathBuf::from).chain(["/usr/local/cuda", "/opt/cuda"].map(Into::into));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).chain(toolkits.map(|root| root.join("bin")));
    let can_run = |file: &PathBuf| {
        file.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    folders.filter(|folder| folder.is_absolute()).map(|folder| folder.join(name)).find(can_run)
}

/// Runs `program` under the profiler, and gives a measurement for each kernel and launch shape.
/// Where the profiler is missing, is refused or sees no kernel, the error is a [`Skip`].
pub(crate) fn read(program: &Command, scope: Scope, scratch: &Path) -> Result<Vec<Measurement>> {
    profile(program, scope, scratch, |ncu| {
        vec!["--metrics".into(), metrics::list(ncu, program).into()]
    })
}

/// Imports the page that the profiler prints with the options that are `asked`, given its path.
fn profile(
    program: &Command,
    scope: Scope,
    scratch: &Path,
    asked: impl FnOnce(&Path) -> Vec<OsString>,
) -> Result<Vec<Measurement>> {
    let refused = || Skip(format!("the driver does not permit it (ERR_NVGPUCTRPERM): {PERMIT}"));
    let ncu = find_ncu().ok_or_else(|| Skip(format!("`ncu` was not found: {INSTALL}")))?;
    if REFUSED.get().is_some() {
        bail!(refused());
    }
    let log = tempfile::Builder::new().suffix(".csv").tempfile_in(std::path::absolute(scratch)?)?;
    let mut command = in_place_of(program, &ncu);
    command.args(options(scope, log.path())).args(asked(&ncu));
    command.arg(program.get_program()).args(program.get_args());
    let status = command.status().context("cannot run `ncu`")?;

    let said = String::from_utf8_lossy(&std::fs::read(log.path())?).into_owned();
    let tagged = |tag| said.lines().filter_map(move |line| line.strip_prefix(tag));
    let complaints: Vec<&str> = tagged("==ERROR==").collect();
    // A note only repeats an option, such as `--clock-control none`.
    let warnings: Vec<&str> =
        tagged("==WARNING==").filter(|it| !it.starts_with(" Note:")).collect();
    complaints.iter().chain(&warnings).for_each(|message| eprintln!("ncu:{message}"));
    if said.contains("ERR_NVGPUCTRPERM") {
        REFUSED.get_or_init(|| ());
        bail!(refused());
    } else if let Some(complaint) = complaints.first() {
        bail!("`ncu` said: {}", complaint.trim().trim_end_matches('.'));
    } else if !status.success() {
        bail!("`ncu` ended with {status}");
    } else if !["\"Kernel Name\"", "\"Function Name\""].iter().any(|title| said.contains(title)) {
        let why = warnings
            .first()
            .map(|it| format!(" (`ncu` said: {})", it.trim().trim_end_matches('.')));
        bail!(Skip(format!("the profiler saw no kernel to count{}", why.unwrap_or_default())));
    }
    let file = InputFile { name: "the output of `ncu`".to_owned(), path: log.path().to_owned() };
    Ok(import(&[file], &ImportOptions::default())?.measurements)
}

/// A command for `tool` with the folder and the variables of `program`.
fn in_place_of(program: &Command, tool: &Path) -> Command {
    let mut command = Command::new(tool);
    command.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
    if let Some(folder) = program.get_current_dir() {
        command.current_dir(folder);
    }
    command.stdin(Stdio::null());
    command
}

fn options(scope: Scope, log: &Path) -> Vec<OsString> {
    let fixed = [
        // By default it would set the card's clocks, for its other users too.
        ["--clock-control", "none"],
        // Every replay starts from empty caches, so that all counters are of the same traffic.
        ["--cache-control", "all"],
        ["--target-processes", "all"],
        // A file in the working folder or the user's home could add options of its own.
        ["--config-file", "off"],
        ["--print-units", "base"],
    ];
    let chosen = match scope {
        Scope::Marked => vec!["--profile-from-start".to_owned(), "off".to_owned()],
        Scope::Matching { filter, launches } => vec![
            "--kernel-name".to_owned(),
            format!("regex:{filter}"),
            "--launch-count".to_owned(),
            launches.to_string(),
        ],
    };
    let words = fixed.into_iter().flatten().chain(["--csv", "--log-file"]).map(OsString::from);
    words.chain([log.into()]).chain(chosen.into_iter().map(Into::into)).collect()
}
