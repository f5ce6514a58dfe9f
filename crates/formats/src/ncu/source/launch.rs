//! The rows of one launch, and their sum with the kernel's other launches.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use ridgeline_model::listing::{Instruction, LineCounters, ListedFile, ListedLine, Listing};

/// What the page has printed of a kernel.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Rows {
    /// Each file's lines by number.
    pub files: IndexMap<String, BTreeMap<u32, ListedLine>>,
    /// The instructions by address, each once, however many lines it was printed under.
    pub sass: BTreeMap<u64, Instruction>,
}

impl Rows {
    /// Adds a launch, whose code may have been loaded at another address.
    pub fn add_launch(&mut self, launch: Self) {
        let start = launch.sass.keys().next().copied().unwrap_or(0);
        for (name, lines) in launch.files {
            let file = self.files.entry(name).or_default();
            for (number, line) in lines {
                let sass = BTreeSet::from_iter(line.sass.iter().map(|address| address - start));
                let sass = sass.into_iter().collect();
                let first = ListedLine { number, text: line.text, sass, ..ListedLine::default() };
                file.entry(number).or_insert(first).counters.add(&line.counters);
            }
        }
        for (address, Instruction { text, counters, .. }) in launch.sass {
            let offset = address - start;
            let first = Instruction { offset, text, counters: LineCounters::default() };
            self.sass.entry(offset).or_insert(first).counters.add(&counters);
        }
    }

    pub fn into_listing(self, kernel: String) -> Listing {
        let sass: Vec<_> = self.sass.into_values().collect();
        let file = |(name, lines): (String, BTreeMap<u32, ListedLine>)| ListedFile {
            name,
            lines: lines.into_values().collect(),
        };
        let files: Vec<_> = self.files.into_iter().map(file).collect();
        let mut total = LineCounters::default();
        sass.iter().for_each(|instruction| total.add(&instruction.counters));
        if sass.is_empty() {
            files.iter().flat_map(|file| &file.lines).for_each(|line| total.add(&line.counters));
        }
        Listing { kernel, total, files, sass }
    }
}
