//! The rows that a spreadsheet's sum or average adds to a table of timings.

use crate::Problem;
use crate::text::Row;

const SUMS: [&str; 5] = ["total", "totals", "sum", "subtotal", "grand total"];
const MEANS: [&str; 3] = ["average", "mean", "avg"];
/// A spreadsheet saves about ten digits of what it works out.
const TOLERANCE: f64 = 1e-6;

/// The sums and counts of the times so far: of all, and of those since the last total.
#[derive(Default)]
pub(super) struct Totals {
    all: (f64, u32),
    group: (f64, u32),
    is_group_closed: bool,
}

impl Totals {
    /// Takes the next row, and says whether it only sums up those above it. A `total` that a script
    /// timed by itself is another number, and so a case.
    pub fn take(&mut self, row: &Row, time: usize) -> Result<bool, Problem> {
        let Some((value, _)) = row.quantity(Some(time))? else { return Ok(false) };
        let label = row.cells.iter().find(|cell| !cell.is_empty()).map_or("", String::as_str);
        let is_any = |words: &[&str]| {
            words.iter().any(|word| label.trim_end_matches(':').eq_ignore_ascii_case(word))
        };
        let is_near = |other: f64| (value - other).abs() <= TOLERANCE * value.abs();
        let sums_up = |(sum, count): (f64, u32)| {
            let mean = sum / f64::from(count);
            count > 1 && (is_any(&SUMS) && is_near(sum) || is_any(&MEANS) && is_near(mean))
        };
        // A row with a status is a result, as in the export.
        if [self.all, self.group].into_iter().any(sums_up) && row.text(&["status"]).is_empty() {
            self.is_group_closed = true;
            return Ok(true);
        }
        if std::mem::take(&mut self.is_group_closed) {
            self.group = (0.0, 0);
        }
        for (sum, count) in [&mut self.all, &mut self.group] {
            (*sum, *count) = (*sum + value, *count + 1);
        }
        Ok(false)
    }
}
