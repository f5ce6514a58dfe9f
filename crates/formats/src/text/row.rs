//! One row of a table, and the numbers in it.

use std::rc::Rc;

use ridgeline_model::Value;

use super::heading::Header;
use super::number::{Written, is_missing};
use crate::Problem;
use crate::error::excerpt;

/// A row with at least one cell that is not empty.
pub(crate) struct Row {
    pub line: u64,
    pub header: Rc<Header>,
    /// How many rows stand between it and the header above it.
    pub position: usize,
    /// Trimmed, and without the empty ones at the end.
    pub cells: Vec<String>,
    /// How many cells were written, empty ones included.
    pub width: usize,
    /// Whether the file stops in this row, with no newline.
    pub is_unended: bool,
    /// How this table settles a number such as `1,234`, if it does.
    pub(super) decimal_mark: Option<char>,
}

impl Row {
    /// A row of a text whose cells are told apart in some other way.
    pub fn new(line: u64, header: Rc<Header>, cells: Vec<String>, is_unended: bool) -> Self {
        let width = cells.len();
        Self { line, header, position: 0, width, cells, is_unended, decimal_mark: Some('.') }
    }

    /// The text in a column; empty where there is none.
    pub fn at(&self, column: Option<usize>) -> &str {
        column.and_then(|column| self.cells.get(column)).map_or("", String::as_str)
    }

    /// The text in the column with the first of these keys.
    pub fn text(&self, keys: &[&str]) -> &str {
        self.at(self.header.find(keys))
    }

    /// The number that a cell starts with, as programs write it, and the unit after it.
    pub fn decimal(&self, column: Option<usize>) -> Result<Option<(String, &str)>, Problem> {
        let cell = self.at(column);
        let Some(written) = Written::parse(cell) else {
            return Ok(None);
        };
        let mark = match written.evident_mark().or(self.decimal_mark) {
            Some(mark) => mark,
            None if written.is_ambiguous() => {
                return Err(self.problem(format!(
                    "`{}` is ambiguous: its mark may set apart decimals or thousands, and no other \
                     number shows which. Save the file with commas between cells, decimal points \
                     and no thousands separators.",
                    excerpt(cell)
                )));
            }
            None => '.',
        };
        Ok(written.plain(mark).map(|plain| (plain, written.suffix)))
    }

    /// The finite number that a cell starts with, and the unit after it.
    pub fn quantity(&self, column: Option<usize>) -> Result<Option<(f64, &str)>, Problem> {
        Ok(self.decimal(column)?.and_then(|(plain, unit)| {
            Some((plain.parse().ok().filter(|value: &f64| value.is_finite())?, unit))
        }))
    }

    /// The number in a column that must hold one or be empty.
    pub fn number(&self, keys: &[&str]) -> Result<Option<f64>, Problem> {
        let column = self.header.find(keys);
        match self.quantity(column)? {
            Some((value, "")) => Ok(Some(value)),
            _ if is_missing(self.at(column)) => Ok(None),
            _ => Err(self.misfit(column, "a number")),
        }
    }

    /// The parameter in one of its cells. Where the table has decimal commas, `0,5` and `1.024`
    /// are numbers of that kind; elsewhere `8,128` may be a list, and stays text.
    pub fn parameter(&self, cell: &str) -> Value {
        let localised = Written::parse(cell).filter(|written| {
            self.decimal_mark == Some(',')
                && written.suffix.is_empty()
                && cell.contains(['.', ',', ' '])
        });
        let number = localised.and_then(|written| {
            let plain = written.plain(',')?;
            Some(super::parameter(if written.has_comma() {
                &plain
            } else {
                plain.strip_suffix(".0")?
            }))
        });
        number
            .filter(|value| !matches!(value, Value::Text(_)))
            .unwrap_or_else(|| super::parameter(cell))
    }

    /// Refuses a row with more cells than there are headings, whose cells must have shifted.
    pub fn check_width(&self) -> Result<(), Problem> {
        let (cells, columns) = (self.cells.len(), self.header.0.len());
        if cells <= columns {
            return Ok(());
        }
        Err(self.problem(format!(
            "this row has {cells} cells for {columns} columns. A name or a number with a decimal \
             comma may need quotes around it."
        )))
    }

    /// The problem of a cell that is not what its column holds.
    pub fn misfit(&self, column: Option<usize>, expected: &str) -> Problem {
        let heading = column.and_then(|column| self.header.0.get(column));
        let heading = excerpt(heading.map_or("", |heading| &heading.name));
        self.problem(format!(
            "`{}` in the column `{heading}` is not {expected}.",
            excerpt(self.at(column))
        ))
    }

    pub fn problem(&self, cause: impl Into<String>) -> Problem {
        Problem::at_line(self.line, cause)
    }
}
