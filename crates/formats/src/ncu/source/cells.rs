//! The cells of the source page. Nsight Compute puts quotes around each and escapes none inside it,
//! so a line of code with a string in it is no CSV. A spreadsheet saves the page again as real CSV.

use ridgeline_model::listing::LineCounters;
use ridgeline_model::numeral::Numeral;

use crate::Problem;
use crate::error::excerpt;
use crate::text::{Heading, is_missing};

const DELIMITERS: [u8; 4] = *b",;\t|";

/// The stall reasons whose columns are not called as their metrics end.
const SHORT_REASONS: [(&str, &str); 10] = [
    ("dispatch", "dispatch_stall"),
    ("imc", "imc_miss"),
    ("lg", "lg_throttle"),
    ("long_sb", "long_scoreboard"),
    ("math", "math_pipe_throttle"),
    ("mio", "mio_throttle"),
    ("no_inst", "no_instructions"),
    ("short_sb", "short_scoreboard"),
    ("sleep", "sleeping"),
    ("tex", "tex_throttle"),
];

/// How a page's rows are laid out.
pub(super) struct Columns {
    delimiter: u8,
    width: usize,
    /// The line's number, and its code.
    pub line: Option<[usize; 2]>,
    /// The instruction's address, and its SASS.
    pub instruction: Option<[usize; 2]>,
    /// Each counter's column and metric.
    counters: Vec<(usize, String)>,
}

impl Columns {
    /// The layout under a line, if that is a header of the source page.
    pub fn of(line: &str) -> Option<Self> {
        memchr::memmem::find(line.to_ascii_lowercase().as_bytes(), b"source")?;
        DELIMITERS.into_iter().find_map(|delimiter| {
            let names = as_csv(line, delimiter);
            let keys: Vec<String> = names.iter().map(|name| Heading::new(name).key).collect();
            // A spreadsheet's reader may have numbered the second `Source`.
            let is_source = |at: &usize| keys[*at].trim_end_matches(['.', '1', '2']) == "source";
            let mut sources = (0..keys.len()).filter(is_source);
            let (mut line, mut instruction) = (None, None);
            for (at, key) in keys.iter().enumerate() {
                match &**key {
                    "lineno" => line = Some([at, sources.next()?]),
                    "address" => instruction = Some([at, sources.next()?]),
                    _ => {}
                }
            }
            line.or(instruction)?;
            let counters = names.iter().enumerate();
            let counters = counters.filter_map(|(at, name)| Some((at, metric(name)?))).collect();
            Some(Self { delimiter, width: names.len(), line, instruction, counters })
        })
    }

    pub fn has_counters(&self) -> bool {
        !self.counters.is_empty()
    }

    /// The cells of a row. All that does not fit the header is a part of the line of code.
    pub fn split(&self, row: &str) -> Vec<String> {
        let inner = row.strip_prefix('"').and_then(|row| row.strip_suffix('"'));
        let mut cells: Vec<&str> = inner.map(|it| it.split("\",\"").collect()).unwrap_or_default();
        let (Some([_, code]), Some(extra)) = (self.line, cells.len().checked_sub(self.width))
        else {
            // Trimming has taken the tabs before an instruction's address.
            let trimmed = self.instruction.filter(|_| row.starts_with("0x")).map_or(0, |it| it[0]);
            return [vec![String::new(); trimmed], as_csv(row, self.delimiter)].concat();
        };
        let whole = cells[code..=code + extra].join("\",\"");
        cells.splice(code..=code + extra, [&*whole]);
        cells.into_iter().map(|cell| cell.trim().to_owned()).collect()
    }

    /// The counters in the cells of the row at `line`.
    pub fn counters(&self, cells: &[String], line: u64) -> Result<LineCounters, Problem> {
        let mut counters = LineCounters::default();
        if cells.iter().skip(self.width).any(|cell| !cell.is_empty()) {
            let cause = format!("this row has {} cells for {} columns.", cells.len(), self.width);
            return Err(Problem::at_line(line, cause));
        }
        for (column, name) in &self.counters {
            let cut_short = || Problem::at_line(line, "this row is cut short.");
            let cell = cells.get(*column).ok_or_else(cut_short)?;
            let wrong =
                || Problem::at_line(line, format!("`{}` is not a count of {name}.", excerpt(cell)));
            match if is_missing(cell) { 0 } else { count(cell).ok_or_else(wrong)? } {
                0 => {}
                count => drop(counters.0.insert(name.clone(), count)),
            }
        }
        Ok(counters)
    }
}

/// The value in a row that has only that and one of `labels`, such as `"File Path","/src/a.cu"`.
pub(super) fn labelled(row: &str, labels: &[&str]) -> Option<String> {
    let lower = row.to_ascii_lowercase();
    let label = labels.iter().find(|label| lower.contains(&label.to_ascii_lowercase()))?;
    DELIMITERS.into_iter().find_map(|delimiter| {
        let filled = as_csv(row, delimiter).into_iter().filter(|cell| !cell.is_empty());
        let (labels, mut values): (Vec<_>, Vec<_>) =
            filled.partition(|cell| cell.eq_ignore_ascii_case(label));
        values.pop().filter(|_| labels.len() == 1 && values.is_empty())
    })
}

/// A whole number, however its thousands are set apart.
pub(super) fn count(cell: &str) -> Option<u64> {
    let numeral = Numeral::parse(cell).filter(|it| it.suffix.is_empty())?;
    let mark = numeral.evident_mark().unwrap_or(if numeral.has_comma() { '.' } else { ',' });
    let value: f64 = numeral.plain(mark)?.parse().ok()?;
    (value >= 0.0 && value.fract() == 0.0).then_some(value as u64)
}

fn as_csv(row: &str, delimiter: u8) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).buffer_capacity(row.len().max(1));
    let record = reader.from_reader(row.as_bytes()).into_records().next().and_then(Result::ok);
    record.iter().flatten().map(|cell| cell.trim().to_owned()).collect()
}

/// The metric in a column that is called by its label or, without `--section`, by its name.
fn metric(heading: &str) -> Option<String> {
    let heading = heading.to_lowercase().replace(' ', "_");
    let name = match &*heading {
        "#_samples" | "warp_stall_sampling_(all_samples)" => LineCounters::SAMPLES,
        "instructions_executed" => LineCounters::EXECUTED,
        "l1_wavefronts_shared" => LineCounters::WAVEFRONTS[0],
        "l1_wavefronts_shared_ideal" => LineCounters::WAVEFRONTS[1],
        "l2_theoretical_sectors_global" => LineCounters::SECTORS[0],
        "l2_theoretical_sectors_global_ideal" => LineCounters::SECTORS[1],
        other => other,
    };
    let name = name.strip_prefix("stall_").map_or(name.to_owned(), |reason| {
        let long = SHORT_REASONS.iter().find(|(short, _)| *short == reason);
        format!("{}{}", LineCounters::STALLED, long.map_or(reason, |(_, long)| long))
    });
    LineCounters::is_known(&name).then_some(name)
}
