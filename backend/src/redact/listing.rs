//! A kernel's counters by line, as a share link shows them.

use ridgeline_model::listing::{LineCounters, ListedFile, ListedLine, Listing};
use ridgeline_model::text::file_name;

use super::Scrubber;

/// The counters, line numbers and files' names, as a stack keeps them. `show` is given a file's
/// name and a line's text, and answers with what may be shown of that.
pub(super) fn copy(
    listing: Listing,
    scrubber: &Scrubber,
    show: impl Fn(&str, &str) -> Option<String>,
) -> Listing {
    let file = |ListedFile { name, lines }| {
        let line = |line: ListedLine| ListedLine {
            number: line.number,
            text: line.text.and_then(|text| show(&name, &text)),
            counters: counters(line.counters),
            sass: Vec::new(),
        };
        let lines = lines.into_iter().map(line);
        ListedFile {
            lines: lines.filter(|it| it.text.is_some() || !it.counters.0.is_empty()).collect(),
            name: scrubber.scrub_name(file_name(&name)),
        }
    };
    Listing {
        kernel: scrubber.scrub_name(&listing.kernel),
        total: counters(listing.total),
        files: listing.files.into_iter().map(file).collect(),
        // Instructions hold the constants of macros and headers that a link hides.
        sass: Vec::new(),
    }
}

fn counters(mut counters: LineCounters) -> LineCounters {
    counters.0.retain(|name, _| LineCounters::is_known(name));
    counters
}
