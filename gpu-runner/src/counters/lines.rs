//! Counters by line, for kernels whose source the runner has.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use ridgeline_cuda::Source;
use ridgeline_model::listing::{ListedFile, ListedLine, Listing};
use ridgeline_model::text::file_name;

use super::Scope;

const SOURCE_PAGE: [&str; 6] =
    ["--section", "SourceCounters", "--page", "source", "--print-source", "cuda,sass"];

/// Profiles the marked kernels of `program`, which compiles `sources` with line information.
/// The profiler gives the lines' numbers without finding the files, which exist only in memory.
pub(crate) fn read_lines(
    program: &Command,
    sources: &[Source],
    scratch: &Path,
) -> Result<Vec<Listing>> {
    let kernels =
        super::profile(program, Scope::Marked, scratch, |_| SOURCE_PAGE.map(Into::into).into())?;
    let mut listings: Vec<_> = kernels.into_iter().flat_map(|kernel| kernel.listings).collect();
    for file in listings.iter_mut().flat_map(|listing| &mut listing.files) {
        complete(file, sources);
    }
    Ok(listings)
}

/// Gives a file all its lines as they were compiled, and a name without this machine's folders.
fn complete(file: &mut ListedFile, sources: &[Source]) {
    let own = sources.iter().filter(|source| Path::new(&file.name).ends_with(&*source.name));
    let Some(source) = own.max_by_key(|source| source.name.len()) else {
        file.name = file_name(&file.name).to_owned();
        return;
    };
    file.name = source.name.to_string();
    let mut counted = std::mem::take(&mut file.lines).into_iter().peekable();
    for (number, text) in (1..).zip(source.text.lines()) {
        let line = counted.next_if(|line| line.number == number).unwrap_or_default();
        file.lines.push(ListedLine { number, text: Some(text.to_owned()), ..line });
    }
    file.lines.extend(counted);
}
