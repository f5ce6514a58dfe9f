//! Paragraphs and tables. Names come from users' files, so none reaches the terminal unfiltered.

use comfy_table::{CellAlignment, LineStyle, TableStyle};
use ridgeline_model::Unit;
use ridgeline_model::text::plain;

const WIDTH: usize = 100;
/// What stands in a cell whose value is unknown.
pub const MISSING: &str = "–";

/// The text wrapped, with `lead` before its first line and as much space before the others.
pub fn paragraph(lead: &str, text: &str) -> String {
    let indent = " ".repeat(lead.chars().count());
    let options = textwrap::Options::new(WIDTH).initial_indent(lead).subsequent_indent(&indent);
    textwrap::fill(&plain(text), options.break_words(false))
}

/// An item for each text, with its lines kept apart, under a title; nothing where there are none.
pub fn bullets(title: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut lines = Vec::new();
    for text in texts {
        let leads = std::iter::once("- ").chain(std::iter::repeat("  "));
        lines.extend(leads.zip(text.as_ref().lines()).map(|(lead, line)| paragraph(lead, line)));
    }
    if lines.is_empty() { String::new() } else { format!("{title}\n{}", lines.join("\n")) }
}

/// The blocks that are not empty, with an empty line between them.
pub fn join(blocks: impl IntoIterator<Item = String>) -> String {
    blocks.into_iter().filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// A time, where there is one.
pub fn time(nanos: Option<f64>) -> Option<String> {
    nanos.map(|nanos| Unit::Nanoseconds.format(nanos))
}

/// A column's title and what its cells hold.
#[derive(Clone, Copy)]
pub enum Column<'a> {
    Words(&'a str),
    Numbers(&'a str),
}

/// A table without the columns in which nothing is known; nothing where there are no rows.
pub fn table<const N: usize>(
    columns: [Column<'_>; N],
    rows: impl IntoIterator<Item = [Option<String>; N]>,
) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let shown: Vec<usize> = (0..N).filter(|at| rows.iter().any(|row| row[*at].is_some())).collect();
    if shown.is_empty() {
        return String::new();
    }
    let cells = |row: &[Option<String>; N]| {
        shown.iter().map(|at| row[*at].clone().unwrap_or_else(|| MISSING.to_owned())).collect()
    };
    grid(&shown.iter().map(|at| columns[*at]).collect::<Vec<_>>(), rows.iter().map(cells))
}

/// A table with every column.
pub fn grid(columns: &[Column<'_>], rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(TableStyle::new().header_separator(LineStyle::none().fill('─')));
    table.set_header(
        columns.iter().map(|(Column::Words(title) | Column::Numbers(title))| plain(title)),
    );
    for row in rows {
        table.add_row(row.iter().map(|cell| plain(cell)));
    }
    for (at, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if at == 0 { 0 } else { 3 }, 0));
        if matches!(columns[at], Column::Numbers(_)) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_aligns_numbers_drops_empty_columns_and_disarms_escapes() {
        let columns = [Column::Words("Case"), Column::Numbers("Rate"), Column::Numbers("Time")];
        let rows = [
            [Some("a\x1b[2J".to_owned()), None, Some("1.00 ms".to_owned())],
            [Some("b".to_owned()), None, None],
        ];
        let expected = "Case       Time\n───────────────\na [2J   1.00 ms\nb             –";
        assert_eq!(table(columns, rows), expected);
    }
}
