//! The one reader of text and tables, which takes them as programs, Windows and spreadsheets
//! write them. Byte-order marks and UTF-16 are already gone by the time a file gets here.

mod heading;
mod lines;
mod number;
mod row;
mod table;
mod timestamp;
pub(crate) mod units;

pub(crate) use heading::{Header, Heading};
pub(crate) use lines::{Lines, decode};
pub(crate) use number::{after_number, is_missing};
pub(crate) use row::Row;
pub(crate) use table::Table;
pub(crate) use timestamp::{DateOrder, Timestamp};

use ridgeline_model::Value;

/// A parameter's value from its text, as a number where that is how it is written.
pub(crate) fn parameter(text: &str) -> Value {
    let whole = text.parse::<i64>().ok().filter(|whole| whole.to_string() == text);
    // `1.0` is how most tools write that float. `1.10` and `007` are not, and stay as they are.
    let plain = text.strip_suffix(".0").filter(|whole| !whole.contains('.')).unwrap_or(text);
    // `1e-05` is a number too, but `1e05` may be the start of a hash.
    let has_exponent = ["e-", "e+", "E-", "E+"].iter().any(|mark| text.contains(mark));
    let is_as_written = |it: &f64| it.is_finite() && (has_exponent || it.to_string() == plain);
    let float = plain.parse().ok().filter(is_as_written);
    // A spreadsheet writes `TRUE`.
    let switch = || text.to_lowercase().parse().ok().map(Value::Bool);
    let number = whole.map(Value::Integer).or(float.map(Value::Float));
    number.or_else(switch).unwrap_or_else(|| text.into())
}
