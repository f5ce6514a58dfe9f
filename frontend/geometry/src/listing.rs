//! The rows in which a kernel's source and SASS are shown.

use std::cmp::Reverse;

use ridgeline_model::listing::{Instruction, LineCounters, ListedFile, ListedLine, Listing};
use ridgeline_model::query::Cell;

use crate::Table;

/// How many lines are shown on either side of one that has instructions.
const CONTEXT: usize = 3;

/// One row of a listing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Row<'a> {
    /// The start of a file, with its path.
    File(&'a str),
    /// A line of that file.
    Line(&'a ListedLine),
    /// An instruction of that line, or of a kernel with no lines.
    Sass(&'a Instruction),
}

/// The lines that have counters and those around them, under their files, the file with most such
/// lines first. `worst_first` orders each file by stall samples instead, with no lines around.
pub fn rows(listing: &Listing, with_sass: bool, worst_first: bool) -> Vec<Row<'_>> {
    let rank =
        |it: &LineCounters| Reverse(if worst_first { it.get(LineCounters::SAMPLES) } else { 0 });
    if listing.files.is_empty() {
        let mut sass = Vec::from_iter(&listing.sass);
        sass.sort_by_key(|instruction| rank(&instruction.counters));
        return sass.into_iter().map(Row::Sass).collect();
    }
    let instruction = |offset: &u64| {
        let at = listing.sass.binary_search_by_key(offset, |it| it.offset).ok()?;
        Some(Row::Sass(&listing.sass[at]))
    };
    let mut files = Vec::from_iter(&listing.files);
    files.sort_by_key(|file| Reverse(file.lines.iter().filter(|it| is_counted(it)).count()));
    let mut rows = Vec::new();
    for file in files {
        let mut lines = near_code(file, if worst_first { 0 } else { CONTEXT });
        lines.sort_by_key(|line| rank(&line.counters));
        rows.extend((!lines.is_empty()).then_some(Row::File(&file.name)));
        for line in lines {
            rows.push(Row::Line(line));
            rows.extend(line.sass.iter().filter(|_| with_sass).filter_map(instruction));
        }
    }
    rows
}

fn is_counted(line: &ListedLine) -> bool {
    !line.counters.0.is_empty() || !line.sass.is_empty()
}

fn near_code(file: &ListedFile, context: usize) -> Vec<&ListedLine> {
    let is_near = |at: usize| {
        file.lines.iter().take(at + context + 1).skip(at.saturating_sub(context)).any(is_counted)
    };
    file.lines.iter().enumerate().filter(|(at, _)| is_near(*at)).map(|(_, line)| line).collect()
}

/// The rows with every counter of the kernel, under NVIDIA's names.
pub fn table(listing: &Listing, rows: &[Row]) -> Table {
    let names: Vec<&str> = listing.total.0.keys().map(String::as_str).collect();
    let (mut file, mut number, mut table) = (Cell::Null, Cell::Null, Vec::new());
    for row in rows {
        let (offset, text, counters) = match row {
            Row::File(name) => {
                file = Cell::Text((*name).to_owned());
                continue;
            }
            Row::Line(line) => {
                number = Cell::Integer(line.number.into());
                (Cell::Null, line.text.clone(), &line.counters)
            }
            Row::Sass(it) => (Cell::Integer(it.offset as i64), Some(it.text.clone()), &it.counters),
        };
        let place = [file.clone(), number.clone(), offset, text.map_or(Cell::Null, Cell::Text)];
        let counts = names.iter().map(|name| Cell::Integer(counters.get(name) as i64));
        table.push(place.into_iter().chain(counts).collect());
    }
    Table::of(&[&["file", "line", "sass_offset", "code"], &names[..]].concat(), &table)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Twenty lines, of which the second and the fifteenth have an instruction and that many samples.
    fn listing() -> Listing {
        let samples = |count| LineCounters([(LineCounters::SAMPLES.to_owned(), count)].into());
        let line = |number: u32| match number {
            2 | 15 => ListedLine {
                number,
                text: None,
                counters: samples(number.into()),
                sass: vec![number.into()],
            },
            _ => ListedLine { number, ..ListedLine::default() },
        };
        let instruction =
            |offset| Instruction { offset, text: "NOP".into(), counters: samples(offset) };
        Listing {
            files: vec![ListedFile { name: "a.cu".into(), lines: (1..=20).map(line).collect() }],
            sass: [2, 15].map(instruction).into(),
            total: samples(17),
            ..Listing::default()
        }
    }

    fn shown(listing: &Listing, with_sass: bool, worst_first: bool) -> String {
        let word = |row| match row {
            Row::File(name) => name.to_owned(),
            Row::Line(line) => line.number.to_string(),
            Row::Sass(instruction) => format!("@{}", instruction.offset),
        };
        Vec::from_iter(rows(listing, with_sass, worst_first).into_iter().map(word)).join(" ")
    }

    #[test]
    fn lines_far_from_any_instruction_are_left_out() {
        assert_eq!(shown(&listing(), false, false), "a.cu 1 2 3 4 5 12 13 14 15 16 17 18");
    }

    #[test]
    fn instructions_follow_their_lines_or_stand_alone() {
        assert_eq!(shown(&listing(), true, true), "a.cu 15 @15 2 @2");
        assert_eq!(shown(&Listing { files: Vec::new(), ..listing() }, false, false), "@2 @15");
    }

    #[test]
    fn an_instructions_row_of_the_csv_names_its_file_and_line() {
        let listing = listing();
        let table = table(&listing, &rows(&listing, true, true));
        assert!(table.csv().contains("a.cu,15,,,15\r\na.cu,15,15,NOP,15\r\n"), "{}", table.csv());
    }
}
