//! Nsight Compute's source page. For each launch it has a table for each source file, in which a
//! line of code is followed by its instructions; or one table of the instructions alone.

mod cells;
mod launch;

use indexmap::IndexMap;
use ridgeline_model::listing::{Instruction, ListedLine};
use ridgeline_model::{DeviceKind, Measurement, Recording};

use self::cells::{Columns, count, labelled};
use self::launch::Rows;
use super::NOT_A_ROW;
use super::messages::{Messages, is_from_profiler};
use crate::format::Format;
use crate::input::{Head, Input};
use crate::tally::{Note, Tally};
use crate::text::Lines;
use crate::{Limit, Problem};

pub(crate) const FORMAT: Format = Format::new("Nsight Compute source page", recognise, read);

const KERNEL: &[&str] = &["Function Name", "Kernel Name"];
const FILE: &[&str] = &["File Path", "File Name"];
/// What stands in place of each line of a file that the profiler could not find.
const NO_FILE: &str = "<Unable to open source file>";
const EXPORT: &str = "`--page source --print-source cuda,sass --csv`";

const NO_LINES: Note = Note(
    "kernel",
    "There is only SASS for {}; for its source, compile with `-lineinfo` and export with `--print-source cuda,sass`",
);
const NO_TEXT: Note = Note(
    "kernel",
    "Nsight Compute did not find all the source of {}; profile with `--import-source yes`",
);

fn recognise(head: &Head) -> bool {
    let headers = || ["Source", "source", "SOURCE"].into_iter().flat_map(|it| head.lines_with(it));
    let titles = ["Name", "Path"].into_iter().flat_map(|it| head.lines_with(it));
    let mut titles = titles.map(|line| labelled(&line, KERNEL).or(labelled(&line, FILE)));
    is_text_page(head)
        || titles.any(|it| it.is_some()) && headers().any(|line| Columns::of(&line).is_some())
}

/// Whether this is the page as it is printed without `--csv`, with its cells wrapped and cut.
fn is_text_page(head: &Head) -> bool {
    let is_header = |line: &str| line.split_whitespace().take(2).eq(["Address", "Source"]);
    head.contains("------------------ ---") && head.lines_with("Address ").any(|it| is_header(&it))
}

fn read(input: Input) -> Result<Recording, Problem> {
    if is_text_page(&input.head) {
        let cause =
            format!("this is Nsight Compute's source page as text. Export it with {EXPORT}.");
        return Err(Problem::NoData(cause));
    }
    let (mut lines, mut page) = (Lines::new(input.into_reader()), Page::default());
    while let Some((number, line)) = lines.next_line()? {
        page.take(number, &line)?;
    }
    page.finish()
}

#[derive(Default)]
struct Page {
    kernels: IndexMap<String, Rows>,
    /// The kernel and the file that the last titles named.
    titles: (String, Option<String>),
    columns: Option<Columns>,
    /// The launch being read, with its kernel.
    launch: (String, Rows),
    /// The launch before. Nsight Compute 2025.3 prints the SASS of some launches twice.
    previous: (String, Rows),
    /// The line that the next instructions belong to.
    line: Option<u32>,
    messages: Messages,
    tally: Tally,
}

impl Page {
    fn take(&mut self, number: u64, row: &str) -> Result<(), Problem> {
        if let Some(kernel) = labelled(row, KERNEL) {
            self.titles.0 = kernel;
        } else if let Some(file) = labelled(row, FILE) {
            self.titles.1 = Some(file);
        } else if !self.take_code(number, row)? {
            match Columns::of(row) {
                Some(columns) => self.begin_table(columns)?,
                None if is_from_profiler(|tag| row.contains(tag)) => self.messages.add(row),
                // Between a line's instructions, dots stand for those of other lines.
                None if self.columns.is_none() || !row.contains(char::is_alphanumeric) => {}
                None => self.tally.count_line(NOT_A_ROW, number),
            }
        }
        Ok(())
    }

    /// Nothing marks the next launch of the same kernel, but for a file that comes again.
    fn begin_table(&mut self, columns: Columns) -> Result<(), Problem> {
        let (kernel, file) = &mut self.titles;
        *file = columns.line.map(|_| file.take().unwrap_or_default());
        let is_new_file = file.as_ref().is_some_and(|it| !self.launch.1.files.contains_key(it));
        if *kernel != self.launch.0 || !is_new_file {
            self.end_launch();
            self.launch.0.clone_from(&self.titles.0);
        }
        (self.columns, self.line) = (Some(columns), None);
        Ok(Limit::Cases.check(self.kernels.len())?)
    }

    fn end_launch(&mut self) {
        let launch = std::mem::take(&mut self.launch);
        if launch.1 != Rows::default() && launch != self.previous {
            self.previous.clone_from(&launch);
            self.kernels.entry(launch.0).or_default().add_launch(launch.1);
        }
    }

    /// Takes a line of code or an instruction, and says whether the row was one.
    fn take_code(&mut self, number: u64, row: &str) -> Result<bool, Problem> {
        let Some(columns) = &self.columns else { return Ok(false) };
        let cells = columns.split(row);
        let pair = |at: Option<[usize; 2]>| Some((cells.get(at?[0])?, cells.get(at?[1])?));
        let line = pair(columns.line)
            .and_then(|(line, text)| Some((u32::try_from(count(line)?).ok()?, text)));
        let instruction = pair(columns.instruction).and_then(|(address, text)| {
            Some((u64::from_str_radix(address.strip_prefix("0x")?, 16).ok()?, text))
        });
        if line.is_none() && instruction.is_none() {
            return Ok(false);
        }
        let (counters, rows) = (columns.counters(&cells, number)?, &mut self.launch.1);
        if !columns.has_counters() {
            return Ok(true);
        }
        let file = self.titles.1.clone().unwrap_or_default();
        if let Some((number, text)) = line {
            let text = (text != NO_FILE).then(|| text.clone());
            let first = ListedLine { number, text, ..ListedLine::default() };
            let lines = rows.files.entry(file.clone()).or_default();
            lines.entry(number).or_insert(first).counters.add(&counters);
            self.line = Some(number);
        }
        // A kernel is padded with instructions that never run.
        let is_padding = |text: &str| text == "NOP" && counters.0.is_empty();
        if let Some((address, text)) = instruction.filter(|(_, text)| !is_padding(text)) {
            let line = self.line.and_then(|line| rows.files.get_mut(&file)?.get_mut(&line));
            line.into_iter().for_each(|line| line.sass.push(address));
            let first = Instruction { offset: address, text: text.clone(), counters };
            rows.sass.entry(address).or_insert(first);
        }
        Ok(true)
    }

    fn finish(mut self) -> Result<Recording, Problem> {
        self.end_launch();
        let mut recording = Recording::default();
        for (kernel, rows) in self.kernels {
            let listing = rows.into_listing(kernel.clone());
            let mut lines = listing.files.iter().flat_map(|file| &file.lines);
            if listing.files.is_empty() {
                self.tally.count(NO_LINES);
            } else if lines.any(|line| line.text.is_none()) {
                self.tally.count(NO_TEXT);
            }
            let case = Measurement { name: kernel, listings: vec![listing], ..Default::default() };
            recording.measurements.push(case);
        }
        if recording.measurements.is_empty() {
            return Err(Problem::NoData(format!(
                "this is Nsight Compute's source page with no counters. Profile with `--section \
                 SourceCounters` or `--set full`, and export with {EXPORT}."
            )));
        }
        recording.environment.device = Some(DeviceKind::Cuda);
        let warnings = self.messages.warning().into_iter().chain(self.tally.into_warnings());
        recording.warnings = warnings.collect();
        Ok(recording)
    }
}
